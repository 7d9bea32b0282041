// Inlined functions with internal linkage, for which g++ emits no linkage name.
#define INLINE __attribute__((always_inline)) inline

volatile long total;

namespace
{
struct Json {
	INLINE void parse() { total = 1; }
};

struct Xml {
	struct Node;
	INLINE void parse();
};

struct Xml::Node {
	INLINE void parse() { total = 2; }
};

void Xml::parse() { total = 3; }
}

namespace text
{
static INLINE void parse() { total = 4; }
}

static INLINE void parse() { total = 5; }

int main()
{
	struct Local {
		INLINE void parse() { total = 6; }
	};

	Json().parse();
	Xml::Node().parse();
	Xml().parse();
	text::parse();
	parse();
	Local().parse();
}
