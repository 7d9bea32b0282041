// Has what symbols must cope with: inlining, templates, a lambda, calls through the PLT, and a large
// function that the linker can discard.
#include <cstdio>
#include <cstdlib>

#define INLINE __attribute__((always_inline)) inline
#define STEP __attribute__((noinline))
#define TIMES4(code) code code code code

volatile long till;

namespace shop
{
INLINE void ring(long price)
{
	till = till + price;
}

template <typename T> struct Basket {
	static INLINE void weigh(T item)
	{
		ring(item * 3);
		std::puts("weighed");
	}

	STEP static T total(T count)
	{
		for (T i = 0; i < count; i++)
			weigh(i);
		return till;
	}
};
}

void unused()
{
	TIMES4(TIMES4(TIMES4(TIMES4(TIMES4(shop::ring(till);)))))
}

extern "C" {
STEP static void local_step(long price)
{
	shop::ring(price);
}

STEP void exported_step(long price)
{
	local_step(price);
	till = std::rand();
}
}

int main(int argc, char **)
{
	auto discount = [](long price) STEP { shop::ring(-price); };

	discount(argc);
	exported_step(argc);
	return shop::Basket<long>::total(argc) == 7;
}
