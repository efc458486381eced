#include "python/bindings/location.hpp"

#include <pybind11/pybind11.h>

#include <bit>
#include <map>
#include <set>

#include "graph/node.hpp"
#include "runtime/core/caller.hpp"

namespace easier::python {

namespace py = pybind11;

namespace {

/// What a std::source_location points to. GCC and Clang both prescribe these members for
/// __builtin_source_location, and the standard has no other way to make one.
struct SourceRecord {
  const char* file;
  const char* function;
  unsigned line;
  unsigned column;
};

struct CallSite {
  /// Keeps the code's address from being given to other code.
  py::object code;
  /// Whether it is in this package, or only passes calls on to it.
  bool is_ours = false;
  SourceRecord record{};
};

/// Never freed, since expressions and programs keep their lines.
struct CallSites {
  std::map<std::pair<const void*, int>, CallSite> by_instruction;
  std::set<std::string> files;
  std::set<std::string, std::less<>> base_names;
};

CallSites& call_sites() {
  static auto* sites = new CallSites;
  return *sites;
}

bool passes_calls_on(py::handle frame, const std::string& file) {
  const std::string module = py::str(frame.attr("f_globals").attr("get")("__name__"));
  return module.starts_with("easier.") || module == "functools" ||
         file == "<__array_function__ internals>";
}

const CallSite& call_site(py::handle object) {
  auto* frame = reinterpret_cast<PyFrameObject*>(object.ptr());
  auto code =
      py::reinterpret_steal<py::object>(py::handle{&PyFrame_GetCode(frame)->ob_base.ob_base});
  CallSites& sites = call_sites();
  const std::pair<const void*, int> key{code.ptr(), PyFrame_GetLasti(frame)};
  const auto known = sites.by_instruction.find(key);
  if (known != sites.by_instruction.end()) return known->second;

  const py::bytes name = code.attr("co_filename").attr("encode")("utf-8", "backslashreplace");
  const std::string& file = *sites.files.emplace(name).first;
  sites.base_names.insert(file.substr(file.rfind('/') + 1));
  const auto line = static_cast<unsigned>(PyFrame_GetLineNumber(frame));
  CallSite site{std::move(code), passes_calls_on(object, file), {file.c_str(), "", line, 0}};
  return sites.by_instruction.emplace(key, std::move(site)).first->second;
}

}  // namespace

Location here() {
  auto frame = py::reinterpret_borrow<py::object>(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  while (frame) {
    const CallSite& site = call_site(frame);
    if (!site.is_ours) return std::bit_cast<Location>(&site.record);
    PyFrameObject* caller = PyFrame_GetBack(reinterpret_cast<PyFrameObject*>(frame.ptr()));
    frame = py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(caller));
  }
  return {};
}

void refuse(const std::string& message) { detail::fail(here(), message); }

std::string located(const std::string& message) {
  const Location where = here();
  if (where.line() == 0 || call_sites().base_names.contains(message.substr(0, message.find(':')))) {
    return message;
  }
  return graph::to_string(where) + ": " + message;
}

}  // namespace easier::python
