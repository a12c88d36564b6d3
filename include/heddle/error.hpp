#pragma once

#include <heddle/detail/export.hpp>

#include <stdexcept>

namespace heddle {

/// The base of every error that Heddle throws.
class HEDDLE_API Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A call that cannot be right: a bad argument, range, name or setting.
class HEDDLE_API UsageError : public Error {
public:
    using Error::Error;
};

/// A kernel that cannot be recorded, or compiled for its device.
class HEDDLE_API CompileError : public Error {
public:
    using Error::Error;
};

/// A device that is missing, out of memory or failing.
class HEDDLE_API DeviceError : public Error {
public:
    using Error::Error;
};

/// An item that went wrong while its kernel ran. The device stays usable.
class HEDDLE_API Fault : public Error {
public:
    using Error::Error;
};

} // namespace heddle
