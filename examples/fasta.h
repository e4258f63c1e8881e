// Reads sequences from a FASTA file: each is a line that begins with ">", and then any number of lines of
// letters, in either case.
#pragma once

#include <cctype>
#include <fstream>
#include <sstream>

#include "tour.h"

struct Sequence {
  std::string name;  // the first word after the ">"
  std::string letters;
};

// Ends the program, naming the line, at anything that it does not understand.
inline std::vector<Sequence> read_fasta(const std::string& path) {
  std::ifstream file(path);
  expect(file.is_open(), "cannot read " + path);
  std::vector<Sequence> sequences;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    const std::string here = path + ":" + std::to_string(number) + ": ";
    expect(line.find('\0') == line.npos, here + "this is not plain text: unzip it, or save it as UTF-8");
    if (line.rfind("\xEF\xBB\xBF", 0) == 0) line.erase(0, 3);  // a byte order mark
    line.erase(line.find_last_not_of(" \t\r") + 1);
    line.erase(0, line.find_first_not_of(" \t"));
    expect(line.find('\r') == line.npos, here + "lines must end in LF or CRLF, not in CR alone");
    if (line.empty() || line[0] == ';') continue;
    if (line[0] == '>') {
      std::istringstream(line.substr(1)) >> sequences.emplace_back().name;
      continue;
    }
    expect(!sequences.empty(), here + "a FASTA file begins with a line such as >name");
    for (const unsigned char c : line) {
      if (std::isspace(c) || c == '-' || c == '*') continue;  // a gap from an older alignment, or a stop
      expect(std::isalpha(c), here + "a sequence may hold only letters");
      sequences.back().letters += std::toupper(c);
    }
  }
  expect(!sequences.empty(), path + " holds no sequence");
  return sequences;
}
