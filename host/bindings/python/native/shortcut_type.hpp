#pragma once

#include <array>

#include "interpreter.hpp"
// structmember.h needs Python.h before it.
#include <structmember.h>

namespace kerndock::python {

/// A base class for Python, whose instances each hold a `Shortcut`. Calling an instance asks
/// `Shortcut::serve`, and if that returns an invalid object, the instance's own method `_call`.
///
/// The type is made without nanobind, whose classes cannot take part in the vectorcall protocol.
/// Without that protocol, Python builds a tuple and a dict for each call.
template <class Shortcut>
class ShortcutType {
 public:
  /// `full_name` has the module's name before the type's.
  ShortcutType(nb::module_& module, const char* full_name) {
    static std::array<PyMemberDef, 2> members{
        {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Header, call), READONLY, nullptr}, {}}};
    std::array<PyType_Slot, 5> slots{{{Py_tp_new, reinterpret_cast<void*>(create)},
                                      {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                      {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                      {Py_tp_members, members.data()},
                                      {}}};
    PyType_Spec specification{full_name, sizeof(Instance), 0,
                              Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
                              slots.data()};
    type_ = nb::steal(PyType_FromSpec(&specification));
    if (!type_.is_valid()) throw nb::python_error();
    nb::setattr(module, type_.attr("__name__"), type_);
  }

  /// Adds a method of `Shortcut` to the type. `extras` are as for nanobind's def().
  template <class Result, class... Parameters, class... Extras>
  ShortcutType& def(const char* name, Result (Shortcut::*method)(Parameters...),
                    const Extras&... extras) {
    const auto on_instance = [method, type = nb::handle(type_)](nb::handle self,
                                                                Parameters... arguments) {
      if (!nb::isinstance(self, type)) throw nb::type_error("self is of another class");
      return (shortcut_of(self.ptr()).*method)(std::forward<Parameters>(arguments)...);
    };
    nb::cpp_function_def(on_instance, nb::scope(type_), nb::name(name), nb::is_method(), extras...);
    return *this;
  }

 private:
  struct Header {
    PyObject object;
    vectorcallfunc call;
  };
  struct Instance : Header {
    Shortcut shortcut;
  };

  static Instance& instance_of(PyObject* self) {
    return static_cast<Instance&>(*reinterpret_cast<Header*>(self));
  }
  static Shortcut& shortcut_of(PyObject* self) { return instance_of(self).shortcut; }

  static PyObject* create(PyTypeObject* type, PyObject* /*args*/, PyObject* /*kwargs*/) {
    PyObject* const self = PyType_GenericAlloc(type, 0);
    if (self == nullptr) return nullptr;
    instance_of(self).call = call;
    std::construct_at(&shortcut_of(self));
    return self;
  }

  static void destroy(PyObject* self) {
    PyTypeObject* const type = Py_TYPE(self);
    std::destroy_at(&shortcut_of(self));
    reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(reinterpret_cast<PyObject*>(type));
  }

  static PyObject* call(PyObject* self, PyObject* const* values, size_t count_and_flag,
                        PyObject* keywords) {
    const CallArguments given{values, static_cast<size_t>(PyVectorcall_NARGS(count_and_flag)),
                              keywords};
    try {
      nb::object result = shortcut_of(self).serve(given);
      if (!result.is_valid()) result = call_python(nb::getattr(self, "_call"), given);
      return result.release().ptr();
    } catch (nb::python_error& error) {
      error.restore();
    } catch (const std::exception& error) {
      PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return nullptr;
  }

  nb::object type_;
};

}  // namespace kerndock::python
