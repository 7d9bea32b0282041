SELECT * FROM _threads
