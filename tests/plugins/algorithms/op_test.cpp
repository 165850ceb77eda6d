#include "op_test.hpp"

#include <sstream>

namespace kerndock::test {

void OpTest::input(const std::string& name, std::string_view bytes, const std::string& dtype,
                   const Shape& shape) {
  scratch.write(name + ".bin", bytes);
  buffers_[name] = {{"file", name + ".bin"}, {"dtype", dtype}, {"shape", shape}};
}

Outcome OpTest::attempt(const std::string& op, const OtherArgs& more,
                        const std::vector<std::string>& outputs) const {
  nlohmann::json args = more;
  for (const auto& buffer : buffers_.items()) args[buffer.key()] = buffer.key();
  nlohmann::json job{{"buffers", buffers_}};
  for (const std::string& name : outputs) {
    if (!args.contains(name)) args[name] = name;
    job["checks"].push_back({{"buffer", args[name]}, {"reference", true}, {"equal_nan", true}});
    job["outputs"][args[name].get<std::string>()] = name + ".npy";
  }
  job["steps"].push_back({{"op", op}, {"args", args}});
  return on_emu() ? run_job(job.dump(), {"--sanitize"}) : run_job(job.dump());
}

void OpTest::run(const std::string& op, const OtherArgs& more,
                 const std::vector<std::string>& outputs) {
  ASSERT_THAT(attempt(op, more, outputs), exits_with(best_status()));
}

std::string OpTest::output_bytes(const std::string& name, const std::string& npy_type) const {
  const std::string file = read(name + ".npy");
  const size_t header_end = file.find('\n', file.find('}'));
  if (file.find(npy_type + "'") > header_end) {
    throw std::runtime_error(name + " is not " + npy_type + ": " + file.substr(0, header_end));
  }
  return file.substr(header_end + 1);
}

Shape OpTest::output_shape(const std::string& name) const {
  const std::string file = read(name + ".npy");
  std::istringstream extents(file.substr(file.find('(', file.find("shape")) + 1));
  Shape shape;
  for (int64_t extent = 0; extents >> extent; extents.ignore()) shape.push_back(extent);
  return shape;
}

Outcome OpTest::validate(const std::string& plugin) const {
  return kerndock({"validate", bundled_plugin_folder() / (plugin + ".so"), "--device", device()});
}

}  // namespace kerndock::test
