#pragma once

#include <heddle/detail/element.hpp>

namespace heddle {

namespace detail {

/// An array that a kernel can index. Its length is `count`, or else comes with the launch.
struct ArrayHandle {
    Id pointer;
    ArrayName name = ArrayName::field;
    size_t count = 0;

    [[nodiscard]] Id length(Site site) const {
        return count > 0 ? record_count(count, site) : record_length(pointer, site);
    }
};

template <class T, bool Writable>
class StagedArray {
public:
    explicit StagedArray(const ArrayHandle& handle) : handle_(handle) {}
    StagedArray(const StagedArray&) = default;
    /// Which array a name stands for is settled while recording, so it cannot change in a kernel.
    StagedArray& operator=(const StagedArray&) = delete;

    Element<T, Writable> operator[](const Index& index) const {
        const Address first{handle_.pointer};
        if (handle_.count > 0) {
            return detail::element_among<T, Writable>(first, handle_.count, index, handle_.name);
        }
        const Site site = index.site;
        const Id checked = record_index_check(index.id, handle_.length(site), handle_.name, site);
        return detail::element_at<T, Writable>(record_offset(first, checked, sizeof(T), site),
                                               site);
    }

    /// The number of elements.
    [[nodiscard]] Val<int64_t> size(Site site = Site()) const {
        return detail::val_of<int64_t>(handle_.length(site));
    }

    [[nodiscard]] const ArrayHandle& heddle_handle() const { return handle_; }

private:
    ArrayHandle handle_;
};

} // namespace detail

// NOLINTBEGIN(google-explicit-constructor)

/// A buffer that the kernel reads and writes. Like In and Out, it is a handle: pass it by value.
template <class T>
class InOut : public detail::StagedArray<T, true> {
public:
    using detail::StagedArray<T, true>::StagedArray;
};

/// A buffer that the kernel writes. Elements that it does not write keep their values.
template <class T>
class Out : public detail::StagedArray<T, true> {
public:
    using detail::StagedArray<T, true>::StagedArray;
    Out(const InOut<T>& buffer) : detail::StagedArray<T, true>(buffer.heddle_handle()) {}
};

/// A buffer that the kernel only reads.
template <class T>
class In : public detail::StagedArray<T, false> {
public:
    using detail::StagedArray<T, false>::StagedArray;
    In(const InOut<T>& buffer) : detail::StagedArray<T, false>(buffer.heddle_handle()) {}
};

/// An array of N elements that the items of a group share. It starts unwritten, and a copy names
/// the same array.
template <class T, size_t N = SIZE_MAX>
class Shared : public detail::StagedArray<T, true> {
    static_assert(N > 0 && N <= SIZE_MAX / sizeof(T), "the length of a Shared must be positive");

public:
    Shared(detail::Site site = detail::Site())
        : detail::StagedArray<T, true>(detail::ArrayHandle{
              detail::record_shared_array(N * sizeof(T), site), detail::ArrayName::shared, N}) {}
};

/// Without N it is a parameter of the kernel, and the launch's argument is its number of elements.
template <class T>
class Shared<T, SIZE_MAX> : public detail::StagedArray<T, true> {
public:
    using detail::StagedArray<T, true>::StagedArray;

    Shared() : detail::StagedArray<T, true>(detail::ArrayHandle{}) {
        static_assert(detail::never<T>, "give the array a length, as in Shared<float, 256>, or "
                                        "make it a parameter of the kernel");
    }

    template <size_t N>
    Shared(const Shared<T, N>& array) : detail::StagedArray<T, true>(array.heddle_handle()) {}
};

/// An array of N elements that belongs to one item. It starts unwritten. Pass it by reference.
template <class T, size_t N>
class Private : public detail::StagedArray<T, true> {
    static_assert(N > 0 && N <= SIZE_MAX / sizeof(T), "the length of a Private must be positive");

public:
    Private(detail::Site site = detail::Site())
        : detail::StagedArray<T, true>(detail::ArrayHandle{
              detail::record_private_array(N * sizeof(T), site), detail::ArrayName::private_, N}) {}
    Private(const Private&) = delete;
    Private& operator=(const Private&) = delete;
};

// NOLINTEND(google-explicit-constructor)

} // namespace heddle
