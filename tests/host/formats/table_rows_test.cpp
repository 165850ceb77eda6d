#include <fmt/ranges.h>

#include "formats/tables/tables.hpp"
#include "host/formats/files.hpp"

namespace kerndock::test {
namespace {

using formats::Column;
using formats::ReadOptions;
using testing::HasSubstr;
using testing::Not;

/// The rows of a table, as in "1 2 / nan 4", then any warning; or else the error.
std::string reading(const std::string& text, const ReadOptions& options = {}) try {
  const SourcePtr table = opened("a.csv", text, options);
  const std::vector<double> values = doubles_of(table);
  const auto width = static_cast<size_t>(table->type().shape[1]);
  std::vector<std::string> rows;
  for (size_t first = 0; first < values.size(); first += width) {
    rows.push_back(fmt::format("{}", fmt::join(std::span(values).subspan(first, width), " ")));
  }
  const std::string doubt = formats::tables::doubt_about(*table);
  return fmt::format("{}{}{}", fmt::join(rows, " / "), doubt.empty() ? "" : "; ", doubt);
} catch (const Error& error) {
  return error.what();
}

const Column column_0 = size_t{0};
const Column column_1 = size_t{1};
const Column column_2 = size_t{2};

/// The table's second column, which is named x, is the same by its name and by its index.
void expect_x(const std::string& text, const std::string& rows) {
  EXPECT_EQ(reading(text, {.columns = {"x"}}), rows) << text;
  EXPECT_EQ(reading(text, {.columns = {column_1}}), rows) << text;
}

TEST(TableRows, MayStartWithAHashThatNoSpaceFollows) {
  expect_x("tag,x\n#a1,1\n# a note,9\n#7,2\n#,3\n##,4\n#\n#-,5\n```,6\n", "1 / 2 / 3 / 4 / 5 / 6");
  expect_x("#\tx\n#\t1\n#b\t2\n", "1 / 2");
  EXPECT_THAT(reading("1,2\n#3,4\n5,6\n"), HasSubstr("line 2, column 1"));
  EXPECT_EQ(reading("#made by hand\n#x,y\n1,2\n"), "1 2");
}

TEST(TableRows, HaveNanForAnEmptyCellOrNA) {
  EXPECT_EQ(reading("a,b,c\n,2,NA\n4,\"\",\n"), "nan 2 nan / 4 nan nan");
  EXPECT_EQ(reading("a,b\n1,\n2,\n"), "1 nan / 2 nan");
  EXPECT_EQ(reading("a,b\n1,\n2,\n", {.skip = 1}), "1 nan / 2 nan");
  EXPECT_EQ(reading("NA,2\n3,\n"), "nan 2 / 3 nan");
  EXPECT_EQ(reading("a\tb\n\t2\n3\t\n", {.dtype = DType::float16}), "nan 2 / 3 nan");
  EXPECT_EQ(reading("a b\n1 NA\nNA NA\n"), "1 nan / nan nan");
  EXPECT_EQ(reading("a,b\nNA,NA\n"), "nan nan");
}

TEST(TableRows, OfIntegersHaveNoMissingValue) {
  for (const char* row : {"3,", "3,NA", ","}) {
    for (const DType dtype : {DType::int32, DType::boolean}) {
      EXPECT_THAT(
          reading(fmt::format("a,b\n1,1\n{}\n0,0\n", row), {.dtype = dtype, .columns = {"b"}}),
          mentions("line 3, column 2", "missing value", "float \"dtype\""));
    }
  }
  EXPECT_EQ(reading("a,b\n1,2\n,\n,\n", {.dtype = DType::int32}), "1 2");
}

TEST(TableRows, WithNoValueAreKeptButForBareSeparatorsAtTheEnd) {
  EXPECT_EQ(reading("a;b\n;\n1;2\n;\n\n;\n3;4\n;\n# end\n;\n"),
            "nan nan / 1 2 / nan nan / nan nan / 3 4");
  EXPECT_EQ(reading(",\n1,2\nNA,NA\n\"\",\"\"\n"), "nan nan / 1 2 / nan nan / nan nan");
  EXPECT_EQ(reading("a\tb\n1\t2\n\t\n3\t4\n\t\n"), "1 2 / nan nan / 3 4");
  EXPECT_EQ(reading("a,b\n1,2\n,\n,\n", {.rows = 2}), "1 2 / nan nan");
  EXPECT_EQ(reading("a\n\"\"\n\"\"\n1\n\n\"\"\n"), "nan / nan / 1 / nan");
  EXPECT_EQ(reading("a\n\"\"\n"), "nan");
  EXPECT_EQ(reading("Title,\n,\n1,2\n"), "1 2");
  EXPECT_EQ(reading("Title,\n,\n1,2\n", {.columns = {column_1}}), "2");
}

TEST(TableRows, WithALabelAndMissingValuesAreNoTitleOrNote) {
  expect_x("town,x\nOslo,\nRome,NA\nBern,3\n", "nan / nan / 3");
  expect_x("id,x,y\nA7,1,\n12,2,3\n", "1 / 2");
  expect_x("id,x\nA7,1\nB2,\n12,3\n", "1 / nan / 3");
  expect_x("id,x\nA7,\n12,3\n", "nan / 3");
  expect_x("town,x,note\nOslo,1,\nRome,,late\nBern,3,\n", "1 / nan / 3");
  EXPECT_EQ(reading("Oslo,NA\nRome,2\n", {.columns = {column_1}}), "nan / 2");
  EXPECT_THAT(reading("id,x,y\nA7,1\n12,2,3\n", {.columns = {column_1}}), HasSubstr("ragged"));
  EXPECT_THAT(reading("Oslo,\nRome,2\n", {.columns = {column_1}}),
              mentions("\"skip\": 1 if it is a title", "\"skip\": 0 if it is a row"));
  EXPECT_EQ(reading("Oslo,\nRome,2\n", {.columns = {column_1}, .skip = 0}), "nan / 2");
}

TEST(TableRows, AreToldFromAFootnoteThatASpreadsheetPadded) {
  for (const char* text : {"t,x\n1,5\n2,6\nBy Ada,\n", "t,x\nA,5\nB,6\n,\nBy Ada,\nIn May,\n"}) {
    EXPECT_THAT(reading(text, {.columns = {"x"}}), mentions("like a footnote", "\"rows\": 2 "));
    EXPECT_EQ(reading(text, {.columns = {"x"}, .rows = 2}), "5 / 6");
  }
  EXPECT_THAT(reading("t,x\nA,5\nB,\n", {.columns = {"x"}}), mentions("5 / nan; ", "\"rows\": 1"));
  EXPECT_EQ(reading("t,x\nA,5\nB,\n", {.columns = {"x"}, .rows = 2}), "5 / nan");
}

TEST(TableHeader, FindsColumnsBesideTheRowNamesOfR) {
  for (const char* text : {
           "\"\",\"x\",\"y\"\n\"1\",NA,NA\n\"2\",1.5,NA\n",
           "\"x\" \"y\"\n\"first\" NA NA\n\"second\" 1.5 NA\n",
           "\"x\",\"y\"\n\"1\",NA,NA\n\"2\",1.5,NA\n",
           "x\ty\nfirst\tNA\tNA\nsecond\t1.5\tNA\n",
           "x y\nfirst NA NA\nsecond 1.5 NA\n",
           "\"\";\"x\"\n\"a\";NA\n\"b\";1,5\n",
       }) {
    expect_x(text, "nan / 1.5");
  }
  expect_x("\"x\"\n\"1\",5\n\"2\",6\n", "5 / 6");
  EXPECT_THAT(reading("x,y\n1,5,6.5\n"), mentions("as R writes", "\"columns\""));
  EXPECT_THAT(reading("# x y\n1 2 3\n", {.columns = {"x"}}), HasSubstr("as indexes"));
}

TEST(TableHeader, OfOneNameIsNotShiftedPastDecimalCommas) {
  const std::string text = "x\n1,5\n2,25\n";
  EXPECT_THAT(reading(text, {.columns = {"x"}}),
              mentions(R"("decimal": ",")", R"("separator": ",")"));
  EXPECT_EQ(reading(text, {.columns = {"x"}, .dialect = {.decimal = ','}}), "1.5 / 2.25");
  EXPECT_EQ(reading(text, {.columns = {"x"}, .dialect = {.separator = ','}}), "5 / 25");
}

TEST(TableHeader, MayBeWiderThanItsRows) {
  const std::string scope = "t,x,Start,Step,\nSample,Volt,-2e-3,1e-6,\n0,0.5,\n1,0.75,\n";
  expect_x(scope, "0.5 / 0.75");
  expect_x("t,x,remark\n3,4\n", "4");
  EXPECT_THAT(reading(scope, {.columns = {"Step"}}), HasSubstr("no column 3 below \"Step\""));
  EXPECT_THAT(reading("t,x,remark\nA,1,late\n3,4\n", {.columns = {"x"}}), HasSubstr("ragged"));
  EXPECT_THAT(reading("wind speed x y\n1 2 3\n", {.columns = {"x"}}), HasSubstr("as indexes"));
}

TEST(TableHeader, OfNumbersIsFromPandasWhereWholeNumbersHaveAPoint) {
  EXPECT_EQ(reading("0,1\n0.5,1.5\n2.5,-3.0\n"), "0.5 1.5 / 2.5 -3");
  EXPECT_EQ(reading("0;1\n7;2,0\n"), "7 2");
  EXPECT_EQ(reading("0\n\"\"\n2.0\n"), "nan / 2");
  EXPECT_EQ(reading("0,1\n,\n1.0,\n"), "nan nan / 1 nan");
  EXPECT_EQ(reading(",0,1\n0,5,6\n1,7,8\n", {.columns = {column_1, column_2}}), "5 6 / 7 8");
  std::string late = "0,1\n";
  for (int row = 0; row < 1500; ++row) late += "0.5,0.5\n";
  EXPECT_EQ(opened("a.csv", late + "0.5,2.0\n")->type().shape[0], 1501);
}

TEST(TableHeader, OfNumbersIsOtherwiseDataWithAWarning) {
  const std::string text = "0,1,2\n3,4.5,5\n";
  EXPECT_THAT(reading(text), mentions("0 1 2 / 3 4.5 5; line 1", "\"skip\": 1", "\"skip\": 0"));
  EXPECT_EQ(reading(text, {.skip = 1}), "3 4.5 5");
  EXPECT_EQ(reading(text, {.skip = 0}), "0 1 2 / 3 4.5 5");
  EXPECT_EQ(reading(text, {.columns = {"1"}}), "4.5");
  EXPECT_EQ(reading("0\n1.5\n2\n"), "0 / 1.5 / 2");
  EXPECT_EQ(reading("a,b\n0,1\n2.0,3.0\n"), "0 1 / 2 3");
  EXPECT_EQ(reading("0.0,1.0\n2.0,3.0\n"), "0 1 / 2 3");
  EXPECT_EQ(reading("0,2\n2.0,3.0\n"), "0 2 / 2 3");
}

TEST(TableAdvice, LeadsPastAnInstrumentsSettings) {
  const std::string text =
      "Channel,1st,2nd\nGain,10,1\nCoupling,AC,DC\nDelay,0.5,2\nt,x,y\n0,1.5,3\n1,2.5,4\n";
  for (const std::vector<Column>& columns : {std::vector<Column>{}, {column_1}, {column_0}}) {
    EXPECT_THAT(reading(text, {.columns = columns}),
                testing::AllOf(HasSubstr("\"skip\": 5"), Not(HasSubstr("\"rows\""))));
  }
  EXPECT_EQ(reading(text, {.skip = 5}), "0 1.5 3 / 1 2.5 4");
  EXPECT_EQ(reading(text, {.columns = {"x"}}), "1.5 / 2.5");
}

TEST(TableAdvice, LeadsPastUnitsAndKeepsTheMissingValuesBelowThem) {
  for (const char* text : {"t,x\ns,m\n,\n1,2\n", "t,x\n-,-\n,\n1,2\n"}) {
    EXPECT_THAT(reading(text), HasSubstr("\"skip\": 2"));
    EXPECT_EQ(reading(text, {.skip = 2}), "nan nan / 1 2");
  }
}

TEST(TableAdvice, NeverCutsATableAtAMistake) {
  for (const char* text : {"x\n1\noops\n3\n", "t,x\nA,1\nB,oops\nC,3\n", "x,y\n1,2\nx,y\n3,4\n"}) {
    EXPECT_THAT(reading(text, {.columns = {"x"}}),
                testing::AllOf(HasSubstr("line 3"), Not(HasSubstr("\"skip\"")),
                               Not(HasSubstr("\"rows\""))));
  }
  for (const char* text : {"Oslo,1\nRome,2\n", "town,x\nOslo,NA\nRome,2\n"}) {
    EXPECT_THAT(reading(text),
                testing::AllOf(HasSubstr("\"columns\""), Not(HasSubstr("\"skip\""))));
  }
}

TEST(TableAdvice, CountsTheRowsAboveAFootnote) {
  const std::string text = "x,y\n1,2\n,\n3,4\n,\n,\nSummary,of all\nCount,3\n";
  EXPECT_THAT(reading(text, {.columns = {"y"}}),
              testing::AllOf(HasSubstr("\"rows\": 3"), Not(HasSubstr("\"skip\""))));
  EXPECT_EQ(reading(text, {.rows = 3}), "1 2 / nan nan / 3 4");
}

TEST(TableAdvice, OnADecimalCommaInQuotesCanBeFollowed) {
  EXPECT_EQ(reading("1,\"1,234\"\n2,3\n", {.dialect = {.decimal = ','}}), "1 1.234 / 2 3");
}

}  // namespace
}  // namespace kerndock::test
