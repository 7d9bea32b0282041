"""The benchmark behind `make bench`. doc/performance.md describes it."""
