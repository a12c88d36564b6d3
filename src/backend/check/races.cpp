#include "backend/check/races.hpp"

namespace heddle::check {

RaceDetector::RaceDetector(int64_t bytes, bool per_group, const Clock& clock, Arena& arena)
    : clock_(clock), arena_(arena), pages_(bytes / page_bytes + 1),
      tables_(arena.zeros<Table>(pages_ / pages_in_table + 1)), per_group_(per_group) {}

RaceDetector::Page& RaceDetector::page_at(int64_t offset) {
    const int64_t number = offset / page_bytes;
    Page*& pages = tables_[number / pages_in_table].pages;
    if (pages == nullptr) pages = arena_.zeros<Page>(std::min(pages_, pages_in_table));
    return pages[number % pages_in_table];
}

void RaceDetector::split(Page& page) {
    for (Record*& records : page.records) {
        if (records == nullptr) continue;
        auto* by_byte = arena_.zeros<Record>(page_bytes);
        for (int64_t i = 0; i < page_bytes; ++i) by_byte[i] = records[i / 4];
        records = by_byte;
    }
    page.by_byte = true;
}

/// Calls `visit` with each unit and the mask of its bits in the value, until one returns a record.
template <class Visit>
Record RaceDetector::each_unit(int64_t offset, int bytes, const Visit& visit) {
    const bool whole_words = ((offset | bytes) & 3) == 0;
    for (int done = 0; done < bytes;) {
        Page& page = page_at(offset + done);
        if (!whole_words && !page.by_byte) split(page);
        const int64_t within = (offset + done) % page_bytes;
        const Unit unit{page, page.by_byte ? within : within / 4};
        const uint64_t mask = page.by_byte ? 0xff : 0xffff'ffff;
        if (const Record other = visit(unit, mask << (8 * done))) return other;
        done += page.by_byte ? 1 : 4;
    }
    return {};
}

Record RaceDetector::present(uint32_t site) const {
    return {clock_.now << Record::site_bits | site};
}

Record RaceDetector::find(Unit unit, Kind kind) const {
    const Record* records = unit.page.records[kind];
    if (records == nullptr) return {};
    const Record record = records[unit.index];
    return per_group_ && record.turn() < clock_.group_start ? Record{} : record;
}

Record RaceDetector::unordered(Unit unit, Kind kind) const {
    const Record record = find(unit, kind);
    const uint64_t turn = record.turn();
    const bool other_group = turn < clock_.group_start;
    const bool same_phase = turn >= clock_.phase_start && turn != clock_.now;
    return other_group || same_phase ? record : Record{};
}

Record& RaceDetector::slot(Unit unit, Kind kind) {
    Record*& records = unit.page.records[kind];
    if (records == nullptr) {
        records = arena_.zeros<Record>(unit.page.by_byte ? page_bytes : page_bytes / 4);
    }
    return records[unit.index];
}

// An access from another group or from this phase races with all that a later one would.
void RaceDetector::note(Unit unit, Kind kind, Record record) {
    const Record old = find(unit, kind);
    if (!old || (old.turn() >= clock_.group_start && old.turn() < clock_.phase_start)) {
        slot(unit, kind) = record;
    }
}

Record RaceDetector::read(int64_t offset, int bytes, uint32_t site) {
    return each_unit(offset, bytes, [&](Unit unit, uint64_t) {
        if (const Record other = unordered(unit, atomic_op)) return other;
        if (const Record other = unordered(unit, changed)) {
            if (!find(unit, repeated) || unordered(unit, repeated)) return other;
        }
        note(unit, current, present(site));
        return Record{};
    });
}

Record RaceDetector::write(int64_t offset, int bytes, uint32_t site, uint64_t changes) {
    return each_unit(offset, bytes, [&](Unit unit, uint64_t mask) {
        if (const Record other = unordered(unit, atomic_op)) return other;
        if (const Record other = unordered(unit, outdated)) return other;
        if ((changes & mask) == 0) {
            if (unordered(unit, changed)) slot(unit, repeated) = present(site);
            note(unit, current, present(site));
            return Record{};
        }
        if (const Record other = unordered(unit, current)) return other;
        if (const Record own = find(unit, current)) note(unit, outdated, own);
        if (find(unit, repeated)) slot(unit, repeated) = {};
        slot(unit, changed) = slot(unit, current) = present(site);
        return Record{};
    });
}

Record RaceDetector::atomic(int64_t offset, int bytes, uint32_t site) {
    return each_unit(offset, bytes, [&](Unit unit, uint64_t) {
        if (const Record other = unordered(unit, current)) return other;
        if (const Record other = unordered(unit, outdated)) return other;
        note(unit, atomic_op, present(site));
        return Record{};
    });
}

} // namespace heddle::check
