#include <cmath>

#include "host/formats/files.hpp"

namespace kerndock::test {
namespace {

using formats::ReadOptions;
using testing::ElementsAre;
using namespace std::string_literals;

/// Each of `texts` holds the rows 1.5, -2 and 30, 0.25.
void expect_the_clean_table(const std::vector<std::string>& texts,
                            const ReadOptions& options = {}) {
  for (const std::string& text : texts) {
    for (const char* name : {"a.csv", "a.TSV", "a.txt"}) {
      SCOPED_TRACE(name + ": "s + text);
      SourcePtr table;
      ASSERT_NO_THROW(table = opened(name, text, options));
      EXPECT_EQ(to_string(table->type()), "float64[2, 2]");
      EXPECT_THAT(doubles_of(table), ElementsAre(1.5, -2, 30, 0.25));
    }
  }
}

template <class... Parts>
void expect_table_refused(const std::string& text, const Parts&... parts) {
  EXPECT_THAT(opening("a.csv", text), fails_with("a.csv", parts...)) << text;
}

TEST(Table, HasAnySeparatorUnderAnyExtension) {
  expect_the_clean_table({"1.5,-2\n30,0.25\n", "1.5\t-2\n30\t0.25\n", "1.5;-2\n30;0.25\n",
                          "  1.5   -2 \n\t30 0.25\n", "1.5, -2\n30 ,\t0.25\n",
                          "sep=|\n1.5|-2\n30|0.25\n", "\"1.5\",\"-2\"\n\"30\",\" 0.25\"\n",
                          "1.5,-2,\n30,0.25,\n"});
  expect_the_clean_table({"1.5\t\t-2\n30\t0.25\n"}, {.dialect = {' '}});
}

TEST(Table, HasAnyLineEndsBlankRowsAndAByteOrderMark) {
  expect_the_clean_table(
      {"\xef\xbb\xbf"
       "1.5,-2\r\n30,0.25\r\n",
       "1.5,-2\r30,0.25", "\n1.5,-2\r\r\n  \n30,0.25\n\n,\n", "1.5,-2\n# a note\n30,0.25\n"});
}

TEST(Table, HasNumbersAsProgramsAndPeopleSpellThem) {
  expect_the_clean_table({"+1.5,-2.\n3E1,.25\n",
                          "15e-1,\xe2\x88\x92"
                          "2\n030,2.5E-01\n"});
  EXPECT_THAT(doubles_of(opened("a.csv", "1,NaN,-inf,Infinity,TRUE,false,1e-999,1e999,5e-324")),
              ElementsAre(1, testing::IsNan(), -INFINITY, INFINITY, 1, 0, 0, INFINITY, 5e-324));
  const std::string zeros(400, '0');
  EXPECT_THAT(doubles_of(opened("a.csv", "0." + zeros + "1,1" + zeros + ".5,1" + zeros)),
              ElementsAre(0, INFINITY, INFINITY));
}

TEST(Table, HasDecimalCommasWhereTheyCannotBeMistaken) {
  expect_the_clean_table({"x;y\n1,5;-2\n30;0,25\n", "1,5\t-2\n30\t2,5E-1\n", "1,500;-2\n30;,25\n",
                          "\"1,5\",-2\n30,\"0,25\"\n"});
  expect_the_clean_table({"1,5 -2\n30 0,25\n"}, {.dialect = {.decimal = ','}});
  EXPECT_THAT(doubles_of(opened("a.csv", "x\n1,5\n2,25\n", {.dialect = {.decimal = ','}})),
              ElementsAre(1.5, 2.25));
}

TEST(Table, NeverGuessesBetweenADecimalMarkAndThousands) {
  expect_table_refused("1;1.234\n2;999\n", "line 1", "1.234", "\"decimal\": \".\"");
  expect_table_refused("1,\"1,234\"\n", "line 1", "1,234", "\"decimal\": \",\"");
  expect_table_refused("1,5;2\n1.234;3\n", "line 2, column 1", "line 1 has \"1,5\"");
  expect_table_refused("a;b\n1.234,5;2\n", "line 2", "thousands separators");
  expect_table_refused(
      "1\xc2\xa0"
      "234,5;2\n1;2\n",
      "line 1", "thousands separators");
  expect_table_refused("x\n1,5\n2,25\n", "line 2", "\"decimal\": \",\"");
  expect_table_refused("x,y\n1,5,2,25\n", "line 2 has 4 cells", "line 1 has 2");
  EXPECT_THAT(doubles_of(opened("a.csv", "1;1.234\n", {.dialect = {.decimal = '.'}})),
              ElementsAre(1, 1.234));
}

TEST(Table, StartsBelowATitleNotesAndAHeader) {
  const std::string rows = "1.5,-2\n30,0.25\n";
  expect_the_clean_table({
      "x,y\n" + rows,
      "größe,温度\n\n" + rows,
      "Results of run 3\n" + rows,
      "Results of run 3,\n,\nx1,x2\n" + rows,
      "Sales, 2024\nx,y\n" + rows,
      "The 5\" disk\nx,y\n" + rows,
      "Exported by,Ada\nDate,2024-01-05\nRows,2\n\nx,y\n" + rows,
      "\"speed\n(\"\"m/s\"\", mean)\",y\n" + rows,
      "# made on day 3, \"late\n# x,y\n" + rows,
      "Results of run 3\nx y\n1.5 -2\n30 0.25\n",
      "```csv\n" + rows + "```\n",
      "Title\n\"\"\nx,y\n\"\"\n1.5,-2\n\"\"\n30,0.25\n",
      ",x,,y\n,1.5,,-2\n,30,,0.25\n",
  });
  expect_the_clean_table({"x,y\ns,m\n" + rows, "0,1\n2,3,4\n" + rows}, {.skip = 2});
}

TEST(Table, NeverDropsARowThatMayBeData) {
  expect_table_refused("x,y\nn/a,2\n3,4\n", "line 2, column 1 (\"x\")", "write nan");
  expect_table_refused("x,y\nabout 1,2\n3,4\n", "line 2", "\"about 1\" is not a number");
  expect_table_refused("#DIV/0!,2\n3,4\n", "line 1", "#DIV/0!");
  expect_table_refused("1,2\n#N/A,4\n", "line 2", "#N/A");
  expect_table_refused("12%,15%\n3,4\n", "line 1", "no unit");
  expect_table_refused("x\noops\n3\n", "line 2", "oops");
  expect_table_refused("x,y\ns,m\n3,4\n", "line 2", "\"skip\": 2");
  expect_table_refused("x,y\n1,2\n\nx,y\n3,4\n", "line 4");
  expect_table_refused("day,y\n2024-01-01,1\n2024-01-02,2\n\nx,y\n3,4\n", "line 2");
}

TEST(Table, EndsAboveATotalOrAFootnoteOnlyIfTold) {
  const std::string text = "town,x,y\nOslo,1.5,-2\nRome,30,0.25\n";
  EXPECT_THAT(opening("a.csv", text + "Total,31.5,-1.75\n", {.columns = {"x"}}),
              fails_with("line 4", "total", "\"rows\": 2"));
  EXPECT_THAT(opening("a.csv", text + "Source: a guess\n", {.columns = {"x"}}),
              fails_with("line 4", "Source", "\"rows\": 2"));
  expect_the_clean_table({text + "Total,31.5,-1.75\n", text + "\nSource: a guess\n", text},
                         {.columns = {"x", "y"}, .rows = 2});
  EXPECT_THAT(opening("a.csv", text, {.columns = {"x"}, .rows = 3}), fails_with("only 2"));
}

TEST(Table, NamesTheLineAndTheCauseOfAFault) {
  expect_table_refused("x,y\r\n1,2\r\n\r\n3,?\r\n", "line 4, column 2 (\"y\")", "write nan");
  expect_table_refused("x|y\n1|2\n", "line 2", "\"separator\": \"|\"");
  expect_table_refused("1,2\n3\n", "line 2", "ragged", "1 cell", "line 1 has 2");
  expect_table_refused("1,2\n3,4,5\n", "line 2", "ragged", "3 cells");
  expect_table_refused("x,y,z\n1,2\n", "line 2 has 2 cells", "line 1 has 3");
  expect_table_refused("1,2\n3,\"4\n5,6\n", "line 2", "quote");
  expect_table_refused("1,\"a\" b\n2,\"c\"\n", "line 1", "quote");
  expect_table_refused("x,y\n", "no rows of numbers");
  expect_table_refused("", "empty");
  expect_table_refused(
      "\xff\xfe"
      "1\0,\0"s,
      "line 1", "UTF-16", "save it as UTF-8");
  expect_table_refused(
      "title\ngr\xf6\xdf"
      "e\n1\n",
      "line 2", "not UTF-8");
}

TEST(Table, GivesTheColumnsThatAreAskedForInTheirOrder) {
  const std::string text = "Title\nday,B ,note,a\n2024-01-01,-2,,1.5\n2024-01-02,0.25,\"x,y\",30\n";
  expect_the_clean_table({text}, {.columns = {"a", "b"}});
  expect_the_clean_table({text}, {.columns = {size_t{3}, size_t{1}}});
  expect_the_clean_table({"# b a\n-2 1.5\n0.25 30\n"}, {.columns = {"a", size_t{0}}});
  expect_the_clean_table({"a,b\ns,m\n1.5,-2\n30,0.25\n"}, {.columns = {"a", "b"}, .skip = 2});
  expect_the_clean_table({"town,2019,2020\nOslo,1.5,-2\nRome,30,0.25\n"},
                         {.columns = {"2019", "2020"}});
  EXPECT_EQ(to_string(opened("a.csv", "x,y\n", {.columns = {"y"}})->type()), "float64[0, 1]");
}

TEST(Table, RefusesAColumnThatItLacksOrHasTwice) {
  EXPECT_THAT(opening("a.csv", "time,speed\n1,2\n", {.columns = {"sped"}}),
              fails_with("line 1", "did you mean \"speed\""));
  EXPECT_THAT(opening("a.csv", "1,2\n", {.columns = {"x"}}), fails_with("no header"));
  EXPECT_THAT(opening("a.csv", "1,2\n", {.columns = {size_t{2}}}), fails_with("no column 2"));
  EXPECT_THAT(opening("a.csv", "x,x\n1,2\n", {.columns = {"x"}}),
              fails_with("2 columns are named"));
  EXPECT_THAT(opening("a.csv", "x,y\n0,1,2,3\n", {.columns = {"x"}}), fails_with("has 4 cells"));
  EXPECT_THAT(doubles_of(opened("a.csv", "x,X\n1,2\n", {.columns = {"X"}})), ElementsAre(2));
}

TEST(Table, KeepsAll64BitsOfAnIntegerAndRefusesWhatItsDTypeCannotHold) {
  EXPECT_THAT(elements_of<int64_t>(opened("a.csv", "9007199254740993,-9223372036854775808,1e3,7.0",
                                          {.dtype = DType::int64})),
              ElementsAre(9007199254740993, INT64_MIN, 1000, 7));
  for (const char* cell : {"1.5", "9223372036854775808", "-9223372036854775809", "nan"}) {
    EXPECT_THAT(opening("a.csv", "1\n"s + cell, {.dtype = DType::int64}),
                fails_with("line 2, column 1", "does not fit int64"));
  }
}

TEST(Table, OfManyPiecesIsReadInAnyPart) {
  std::string text;
  for (int row = 0; row < 70'000; ++row) text += fmt::format("{},{}\r\n", 2 * row, 2 * row + 1);
  const SourcePtr table = opened("a.csv", text, {.dtype = DType::complex128});
  EXPECT_EQ(to_string(table->type()), "complex128[70000, 2]");
  EXPECT_THAT(elements_of<double>(table, piece_bytes / 16 - 1, 2),
              ElementsAre(131071, 0, 131072, 0));
  expect_table_refused(text + "x,1", "line 70001");
}

}  // namespace
}  // namespace kerndock::test
