/* Calls three functions of other libraries. Taking an address changes the kind of stub. */
void first(void);
void second(void);
void third(void) __asm__("_ZN4shop5thirdEv");

void (*address_of_second(void))(void)
{
	return second;
}

int caller(void)
{
	first();
	second();
	third();
	return 1;
}
