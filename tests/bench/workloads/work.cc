// Something for the compiler to chew on: templates of the standard library.
#include <future>
#include <iostream>
#include <map>
#include <random>
#include <regex>
#include <unordered_map>

template <typename Text, typename Stream> static size_t count_words(Stream &in, const Text &pattern)
{
	std::basic_regex<typename Text::value_type> word(pattern);
	std::unordered_map<Text, std::map<size_t, std::vector<Text>>> seen;
	std::match_results<typename Text::const_iterator> match;

	for (Text line; std::getline(in, line);) {
		if (std::regex_search(line, match, word))
			seen[match[0]][line.size()].push_back(line);
	}
	return seen.size();
}

int main()
{
	auto narrow = std::async([] { return count_words(std::cin, std::string("\\w+")); });
	auto wide = std::async([] { return count_words(std::wcin, std::wstring(L"\\w+")); });

	std::cout << narrow.get() + wide.get() << '\n';
}
