#include "engine/io/dicom/Sorting.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <map>
#include <span>
#include <tuple>

#include "engine/core/Text.h"

namespace limn::io::dicom {
namespace {

using Slices = std::vector<Slice>;

auto acquiredOrder(const Slice& slice) { return std::tie(slice.instance->number, slice.frame, slice.time); }

double heightOf(const Slice& slice, const Plane& plane) { return slice.position.dot(plane.normal()); }

/// Sorts the slices along the normal, and returns those at each position, in the order in which they were acquired.
std::vector<std::span<Slice>> byPosition(Slices& slices) {
    const Plane plane = slices.front().plane;
    const auto height = [&](const Slice& slice) { return heightOf(slice, plane); };
    std::ranges::stable_sort(slices, {}, height);
    std::vector<std::span<Slice>> positions;
    for (auto first = slices.begin(), end = first; first != slices.end(); first = end) {
        end = std::find_if(first, slices.end(),
                           [&](const Slice& s) { return height(s) - height(*first) > plane.samePositionMm(); });
        std::ranges::stable_sort(positions.emplace_back(first, end), {}, acquiredOrder);
    }
    return positions;
}

Stack stackOf(const Slices& sorted) {
    std::vector<Vector> positions;
    for (const Slice& slice : sorted) positions.push_back(slice.position);
    return stackOf(sorted.front().plane, positions);
}

bool isEven(Slices slices) {
    if (slices.size() < 3 || byPosition(slices).size() != slices.size()) return false;
    const Stack stack = stackOf(slices);
    return stack.onGrid && stack.grid.size[2] == std::ssize(slices);
}

/// An export often holds a file twice.
void dropCopies(Slices& slices) {
    Slices kept;
    for (const auto position : byPosition(slices))
        for (Slice& slice : position) {
            const auto isCopyOf = [&](const Slice& other) {
                return !slice.instance->sopInstance.empty() &&
                       slice.instance->sopInstance == other.instance->sopInstance &&
                       acquiredOrder(slice) == acquiredOrder(other) && slice.traitValues == other.traitValues &&
                       (slice.position - other.position).length() == 0;
            };
            if (std::none_of(position.data(), &slice, isCopyOf)) kept.push_back(slice);
        }
    slices = std::move(kept);
}

/// In the order of the trait's numbers, or else of acquisition. Each keeps the order of `slices`.
std::vector<Slices> splitBy(const Slices& slices, std::size_t trait) {
    std::map<std::string, Slices> byValue;
    for (const Slice& slice : slices) byValue[slice.traitValues[trait]].push_back(slice);
    std::vector<Slices> parts;
    parts.reserve(byValue.size());
    for (auto& [value, part] : byValue) parts.push_back(std::move(part));
    std::ranges::stable_sort(parts, {}, [&](const Slices& part) {
        const std::string& value = part.front().traitValues[trait];
        double amount = 0;
        std::from_chars(value.data(), value.data() + value.size(), amount);
        return std::tuple(std::isfinite(amount) ? amount : 0, acquiredOrder(part.front()));
    });
    return parts;
}

/// Whether the parts are scans of the same stretch, rather than stretches of one scan.
bool interleave(const std::vector<Slices>& parts) {
    const Plane& plane = parts.front().front().plane;
    double begin = -HUGE_VAL, end = HUGE_VAL;
    for (const Slices& part : parts) {
        begin = std::max(begin, heightOf(part.front(), plane));
        end = std::min(end, heightOf(part.back(), plane));
    }
    return begin < end;
}

class Splitter {
public:
    explicit Splitter(std::vector<Group>& groups, int family) : groups_(groups), family_(family) {}

    void split(Slices slices, const std::string& part) {
        const auto positions = byPosition(slices);
        const std::size_t repeats = std::ranges::max(positions, {}, &std::span<Slice>::size).size();
        if (positions.size() == 1)
            return setAside(std::move(slices), part,
                            "It is a 2D image, or a series of them at one position, not a volume.");

        const auto allEven = [](const std::vector<Slices>& parts) { return std::ranges::all_of(parts, isEven); };
        if (repeats == 1) {
            const auto areScans = [&](const auto& parts, const Trait&) { return interleave(parts) && allEven(parts); };
            if (isEven(slices) || !splitByTrait(slices, part, areScans)) addVolume(std::move(slices), part);
            return;
        }
        // A trait with more values than there are repeats changes along the scan, as a CT's acquisition often does.
        const auto explainsRepeats = [&](const auto& parts, const Trait& trait) {
            return parts.size() <= repeats && (trait.changesContrast || interleave(parts));
        };
        if (splitByTrait(slices, part, explainsRepeats) || splitByOrder(positions, repeats, part) ||
            splitByTrait(slices, part, [&](const auto& parts, const Trait&) { return allEven(parts); }))
            return;
        setAside(slices, part,
                 std::format("It has {} slices at {} positions, and nothing says which of those at the "
                             "same position belong together.",
                             slices.size(), positions.size()));
    }

private:
    static std::string named(const std::string& part, const std::string& more) {
        return part.empty() ? more : part + ", " + more;
    }

    void setAside(Slices slices, const std::string& part, const std::string& why) {
        groups_.push_back({.slices = std::move(slices), .family = family_, .part = part, .setAside = why});
    }

    template <class Accept>
    bool splitByTrait(const Slices& slices, const std::string& part, const Accept& accept) {
        for (std::size_t trait = 0; trait < traits.size(); ++trait) {
            const auto differs = [&](const Slice& s) {
                return s.traitValues[trait] != slices.front().traitValues[trait];
            };
            if (std::ranges::none_of(slices, differs)) continue;
            std::vector<Slices> parts = splitBy(slices, trait);
            if (!accept(parts, traits[trait])) continue;
            for (Slices& some : parts) {
                const std::string& value = some.front().traitValues[trait];
                const std::string name =
                    named(part, std::format("{} {}", traits[trait].name, value.empty() ? "not given" : value));
                split(std::move(some), name);
            }
            return true;
        }
        return false;
    }

    bool splitByOrder(const std::vector<std::span<Slice>>& positions, std::size_t repeats, const std::string& part) {
        const auto isClear = [&](std::span<Slice> position) {
            return position.size() == repeats &&
                   std::ranges::adjacent_find(position, {}, acquiredOrder) == position.end();
        };
        if (!std::ranges::all_of(positions, isClear)) return false;
        for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
            Slices some;
            for (const auto position : positions) some.push_back(position[repeat]);
            addVolume(std::move(some), named(part, std::format("time point {}", repeat + 1)));
        }
        return true;
    }

    void addVolume(Slices sorted, const std::string& part) {
        Stack stack = stackOf(sorted);
        if (!stack.irregular.empty()) return setAside(std::move(sorted), part, stack.irregular);
        groups_.push_back({.slices = std::move(sorted), .family = family_, .part = part, .stack = std::move(stack)});
    }

    std::vector<Group>& groups_;
    int family_;
};

std::string nameOfPlane(const Plane& plane) {
    const Vector normal = plane.normal();
    const double x = std::abs(normal.x), y = std::abs(normal.y), z = std::abs(normal.z);
    return z >= std::max(x, y) ? "axial" : (y >= x ? "coronal" : "sagittal");
}

/// MR scouts are seldom marked as such.
bool soundsLikeScout(const std::string& description) {
    return std::ranges::any_of(
        std::array{"locali", "scout", "survey", "pilot", "plane loc", "pl loc"},
        [words = lowerCase(description)](const char* word) { return words.find(word) != std::string::npos; });
}

void sortSeries(Slices slices, std::vector<Group>& groups) {
    const auto nextFamily = [&] { return groups.empty() ? 0 : groups.back().family + 1; };
    const auto setAside = [&](Slices some, const std::string& why) {
        groups.push_back({.slices = std::move(some), .family = nextFamily(), .setAside = why});
    };
    std::ranges::stable_sort(slices, {}, acquiredOrder);
    const Instance& instance = *slices.front().instance;
    if (!instance.setAside.empty()) return setAside(std::move(slices), instance.setAside);

    std::vector<Slices> planes;
    for (Slice& slice : slices) {
        const auto same = std::ranges::find_if(planes, [&](const Slices& others) {
            return others.front().plane.size == slice.plane.size && others.front().plane.sameAxes(slice.plane);
        });
        (same == planes.end() ? planes.emplace_back() : *same).push_back(slice);
    }
    const bool few = std::ranges::all_of(planes, [](const Slices& some) { return some.size() <= 30; });
    if (planes.size() > 1 && few && soundsLikeScout(instance.description))
        return setAside(std::move(slices), "It is a scout (localizer), not a volume.");

    Slices lone;
    for (Slices& some : planes) {
        dropCopies(some);
        if (some.size() == 1 && planes.size() > 1) {
            lone.push_back(some.front());
            continue;
        }
        const std::string part = planes.size() > 1 ? nameOfPlane(some.front().plane) : "";
        Splitter(groups, nextFamily()).split(std::move(some), part);
    }
    if (!lone.empty())
        setAside(std::move(lone),
                 "It is no regular stack, but 2D images that each have an orientation or a size of their own.");
}

}  // namespace

SeriesKey seriesKeyOf(const Instance& instance) {
    // Anonymisers may blank every UID. The folder and the description then keep series apart.
    std::string standIn;
    if (instance.seriesUid.empty())
        standIn =
            std::format("{} {} {}", instance.seriesNumber, instance.description, instance.file.parent_path().string());
    return {instance.patient, instance.studyUid, instance.seriesUid, standIn, instance.modality, instance.setAside};
}

std::vector<Group> sortIntoGroups(Slices slices) {
    std::map<SeriesKey, Slices> byKey;
    for (Slice& slice : slices) byKey[seriesKeyOf(*slice.instance)].push_back(std::move(slice));

    std::vector<Slices*> series;
    series.reserve(byKey.size());
    for (auto& [key, some] : byKey) series.push_back(&some);
    std::ranges::stable_sort(series, {}, [](const Slices* some) {
        const Instance& of = *some->front().instance;
        return std::tie(of.patient, of.date, of.studyUid, of.seriesNumber);
    });
    std::vector<Group> groups;
    for (Slices* some : series) sortSeries(std::move(*some), groups);
    return groups;
}

}  // namespace limn::io::dicom
