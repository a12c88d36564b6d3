#pragma once

#include <heddle/val.hpp>

namespace heddle::detail {

template <class T>
void store_at(Address place, const Val<T>& value, Site site) {
    const Ids<T> ids = detail::ids_of(value);
    for (size_t k = 0; k < ids.size(); ++k) {
        record_store(ids[k], place.plus(leaves_of<T>[k].offset), site);
    }
}

/// Val<T>, with the fields of a struct hidden by members of another kind.
template <class T, class Kind>
struct Overlay : std::type_identity<Val<T>> {};
template <StructType T, class Kind>
struct Overlay<T, Kind> : std::type_identity<MembersOf<T, Kind, Val<T>>> {};

template <class T, bool Writable>
class Element;

template <bool Writable>
struct ElementKind {
    template <class T>
    using Of = Element<T, Writable>;
};

template <class T, bool Writable>
Element<T, Writable> element_at(Address place, Site site) {
    Ids<T> ids;
    for (size_t k = 0; k < ids.size(); ++k) {
        ids[k] = record_load(leaves_of<T>[k].type, place.plus(leaves_of<T>[k].offset), site);
    }
    return Element<T, Writable>(Origin{ids.data(), place, site});
}

/// An element of an array whose length the host knows.
template <class T, bool Writable>
Element<T, Writable> element_among(Address first, size_t count, const Index& index,
                                   ArrayName name) {
    const Site site = index.site;
    if (index.known < count) {
        return detail::element_at<T, Writable>(first.plus(index.known * sizeof(T)), site);
    }
    const Id checked = record_index_check(index.id, record_count(count, site), name, site);
    return detail::element_at<T, Writable>(record_offset(first, checked, sizeof(T), site), site);
}

template <class T, bool Writable, bool Named>
constexpr void check_write() {
    static_assert(Writable, "an In<T> is read-only; make the parameter an InOut<T> or an Out<T>");
    static_assert(!Writable || !Named,
                  "`auto t = y[i]` is a value, which cannot be changed; write to y[i] itself, or "
                  "declare t as a Var<T>");
}

/// What `y[i]` gives: the value that was there when it was written, and a place to write to. Only
/// the temporary and its fields can be written to, so `auto t = y[i]` is a value like any other.
template <class T, bool Writable>
class Element : public Overlay<T, ElementKind<Writable>>::type {
    using HeddleBase = typename Overlay<T, ElementKind<Writable>>::type;

public:
    explicit Element(const Origin& origin)
        : HeddleBase(origin), heddle_place_(origin.place), heddle_site_(origin.site) {}
    Element(const Element&) = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator, cert-oop54-cpp)
    auto operator=(Val<T> value) && {
        check_write<T, Writable, false>();
        detail::store_at(heddle_place_, value, heddle_site_);
        return value;
    }
    void operator=(const Val<T>& /*value*/) & { check_write<T, Writable, true>(); }
    void operator=(const Element& /*value*/) & { check_write<T, Writable, true>(); }
    // NOLINTEND(misc-unconventional-assign-operator, cert-oop54-cpp)

    auto operator[](const Index& index) &&
        requires IndexedType<T>
    {
        return detail::element_among<typename Indexing<T>::Element, Writable>(
            heddle_place_, Indexing<T>::count, index, ArrayName::field);
    }

    auto operator[](const Index& index) const&
        requires IndexedType<T>
    {
        return Val<T>::operator[](index);
    }

    [[nodiscard]] auto heddle_place() && {
        check_write<T, Writable, false>();
        return heddle_place_;
    }

    [[nodiscard]] auto heddle_place() const& {
        check_write<T, Writable, true>();
        return heddle_place_;
    }

private:
    Address heddle_place_;
    Site heddle_site_;
};

} // namespace heddle::detail
