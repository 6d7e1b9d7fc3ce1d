#include <QTest>
#include <ranges>

#include "engine/core/engine/Alternatives.h"
#include "engine/core/geometry/Path.h"
#include "tests/Suite.h"
#include "tests/engine/core/Desk.h"

// The five click rules for every kind of prompt and each of its answers, checked voxel by voxel.
namespace limn::click_rules_test {

using namespace limn::test;

const Grid grid{.size = {22, 15, 9}, .spacingMm = {0.8, 1.1, 2.5}};
constexpr LabelValue locked = 3;
const LabelScheme labels{{"a", 1}, {"b", 2}, {.name = "c", .value = locked, .locked = true}};
constexpr int choices = 4;

using Accept = std::function<bool(VoxelIndex)>;

/// A box of two voxels or more along each axis, but of one along `normal` if that is an axis.
Box randomBox(Chance& chance, int normal) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = chance.below(grid.size[axis] - 1);
        box.end[axis] =
            box.begin[axis] + (axis == normal ? 1 : 2 + chance.below(grid.size[axis] - box.begin[axis] - 1));
    }
    return box;
}

/// A prompt, and what it means by construction.
struct Drawn {
    Drawn(Chance& chance, PromptKind kind, int across) : normal(across), box(randomBox(chance, across)) {
        prompt = {kind, static_cast<LabelValue>(1 + chance.below(2)), chance.below(3) != 0};
        const VoxelIndex last{box.end.i - 1, box.end.j - 1, box.end.k - 1};
        if (kind == PromptKind::Box) {
            prompt.points = {last, box.begin};
        } else if (kind == PromptKind::Lasso) {  // The box with a corner cut out.
            const int u = (normal + 1) % 3, v = (normal + 2) % 3;
            notch = box;
            for (const int axis : {u, v}) notch.begin[axis] += 1 + chance.below(box.extent(axis) - 1);
            const auto corner = [&](int alongU, int alongV) {
                VoxelIndex& point = prompt.points.emplace_back(box.begin);
                point[u] = alongU;
                point[v] = alongV;
            };
            corner(box.begin[u], box.begin[v]);
            corner(last[u], box.begin[v]);
            corner(last[u], notch.begin[v] - 1);
            corner(notch.begin[u] - 1, notch.begin[v] - 1);
            corner(notch.begin[u] - 1, last[v]);
            corner(box.begin[u], last[v]);
        } else {
            prompt.points = randomPoints(chance, kind, grid);
            path = tracePath(prompt.points, grid);
        }
    }

    [[nodiscard]] bool encloses(VoxelIndex at) const { return box.contains(at) && !notch.contains(at); }
    [[nodiscard]] bool inSlice(VoxelIndex at) const { return normal < 0 || at[normal] == box.begin[normal]; }
    [[nodiscard]] bool allows(VoxelIndex at) const { return !path.empty() || encloses(at) || !inSlice(at); }

    int normal;
    Box box, notch;
    Prompt prompt;
    Voxels path;
};

/// The 26-connected pieces of the accepted voxels, by flood fill.
std::vector<Voxels> floodPieces(const Accept& accept) {
    LabelMap seen(grid);
    std::vector<Voxels> pieces;
    const auto take = [&](VoxelIndex at) { return std::exchange(seen.at(at), 1) == 0 && accept(at); };
    for (const VoxelIndex first : voxelsOf(grid.bounds())) {
        if (!take(first)) continue;
        Voxels& piece = pieces.emplace_back(Voxels{first});
        for (std::size_t next = 0; next < piece.size(); ++next)
            for (const VoxelIndex at : voxelsOf(Box::around(piece[next]).grown({1, 1, 1}).intersected(grid.bounds())))
                if (take(at)) piece.push_back(at);
    }
    return pieces;
}

/// The masks that the rules allow for a piece of advice: one, unless pieces tie for a box or a lasso.
std::vector<LabelMap> allowedMasks(const Draft& before, const Drawn& drawn, const Region& advice, VoxelIndex anchor) {
    const LabelMap& mask = before.mask();
    const Prompt& prompt = drawn.prompt;
    const LabelValue result = prompt.include ? prompt.label : 0;
    const auto alters = [&](VoxelIndex at) {
        return (mask.at(at) == prompt.label) != prompt.include && mask.at(at) != locked;
    };
    const auto onPath = [&](VoxelIndex at) { return std::ranges::count(drawn.path, at) > 0; };
    const auto enclosedIn = [&](const Voxels& piece) {
        return std::ranges::count_if(piece, [&](VoxelIndex at) { return drawn.encloses(at); });
    };

    LabelMap joins(grid);
    for (const VoxelIndex at : voxelsOf(grid.bounds()))
        joins.at(at) =
            advice.contains(at) && alters(at) && drawn.allows(at) && !contains(Layer(before).byHand(), at, grid);
    for (const Seed& pin : Layer(before).seeds())
        if (!agrees(pin, result)) joins.at(pin.voxel) = 0;
    for (const VoxelIndex at : drawn.path) joins.at(at) = 1;
    if (drawn.path.empty() && prompt.include)
        for (const Voxels& piece : floodPieces([&](VoxelIndex at) { return mask.at(at) == prompt.label; })) {
            const auto shown = std::ranges::count_if(piece, [&](VoxelIndex at) { return drawn.inSlice(at); });
            if (2 * enclosedIn(piece) <= shown && std::ranges::count(piece, anchor) == 0) continue;
            for (const VoxelIndex at : piece) joins.at(at) = 1;
        }

    const auto scoreOf = [&](const Voxels& piece) {
        return drawn.path.empty() ? enclosedIn(piece) : std::ranges::count_if(piece, onPath);
    };
    const std::vector<Voxels> pieces = floodPieces([&](VoxelIndex at) { return joins.at(at) != 0; });
    std::ptrdiff_t best = 1;
    for (const Voxels& piece : pieces) best = std::max(best, scoreOf(piece));
    std::vector<LabelMap> allowed;
    for (const Voxels& piece : pieces) {
        if (scoreOf(piece) != best) continue;
        LabelMap& after = allowed.emplace_back(mask);
        for (const VoxelIndex at : piece)
            if (alters(at)) after.at(at) = result;
    }
    return allowed.empty() ? std::vector{mask} : allowed;
}

/// A case in one of the 48 axis orders. Its model gives the advice that it is handed, which is in the plain order.
struct StoredAs {
    StoredAs(const LabelMap& base, int order)
        : storage(grid, order), open("", {{storage.grid}, storage.stored(base), {}}, nullptr) {
        models.open(open.image());
    }

    [[nodiscard]] std::unique_ptr<Segmenter> load() {
        auto model = std::make_unique<StubModel>();
        model->answers = choices;
        model->advise = [this](const PromptRequest& asked) {
            anchor = asked.anchor;
            Region region(storage.grid.bounds());
            for (const VoxelIndex at : voxelsOf(grid.bounds()))
                region.inside[region.box.offsetOf(storage.stored(at))] = advice.at(asked.choice).contains(at);
            return region;
        };
        return model;
    }
    /// The masks that a prompt and its alternatives give, once round, and on to the answer `stay` places further.
    std::vector<LabelMap> answer(Prompt prompt, std::size_t stay) {
        prompt.points = storage.stored(prompt.points);
        Alternatives alternatives(open.draft().position(), labels, {}, nullptr);
        std::vector<LabelMap> masks;
        for (std::optional plan = models.planPrompt(open.draft(), labels, prompt);
             plan && masks.size() <= choices + stay; plan = alternatives.planNext(open, models, labels, {})) {
            open.push(plan->edit, false);
            masks.push_back(open.draft().mask());
        }
        return masks;
    }
    void paint(Paint brush) {
        brush.path = storage.stored(brush.path);
        open.push(brush.plan({open.draft(), *open.image(), labels, {}}).edit, false);
    }

    Storage storage;
    LoadedCase open;
    std::vector<Region> advice;
    VoxelIndex anchor;
    Models models{[this](const auto& /*file*/) { return load(); }, "starter", {}};
};

/// Nothing, everything, or blobs and speckle.
Region anyAdvice(Chance& chance) {
    const int kind = chance.below(8);
    if (kind < 2) return kind == 0 ? Region() : filled(grid.bounds());
    return hostileAdvice(chance, grid);
}

class ClickRulesTest : public QObject {
    Q_OBJECT

private slots:
    void everyAnswerObeys_data() {
        QTest::addColumn<PromptKind>("kind");
        QTest::addColumn<int>("normal");
        QTest::newRow("click") << PromptKind::Click << -1;
        QTest::newRow("scribble") << PromptKind::Scribble << -1;
        QTest::newRow("3D box") << PromptKind::Box << -1;
        for (int normal = 0; normal < 3; ++normal) {
            QTest::addRow("box across %d", normal) << PromptKind::Box << normal;
            QTest::addRow("lasso across %d", normal) << PromptKind::Lasso << normal;
        }
    }
    void everyAnswerObeys() {
        QFETCH(const PromptKind, kind);
        QFETCH(const int, normal);
        std::size_t alternatives = 0;
        for (unsigned seed = 0; seed < 3; ++seed) {
            Chance chance(seed + 100 * (4 * static_cast<unsigned>(kind) + normal + 1));
            LabelMap base = chance.blobs(grid, 8, 2);
            fill(base, {{9, 6, 3}, {12, 9, 5}}, locked);
            StoredAs plain(base, 0), turned(base, 1 + chance.below(47));
            const Draft& draft = plain.open.draft();
            for (int step = 0; step < 8; ++step) {
                // Clicks and strokes in between leave seeds and hand work for the prompt to respect.
                const bool isPin = step % 4 == 1;
                const Drawn drawn(chance, isPin ? PromptKind::Click : kind, normal);
                if (base.at(drawn.prompt.points.front()) == locked) continue;
                const Paint dab{"a", {chance.voxel(grid)}, 2, step % 3 == 0};
                for (StoredAs* one : {&plain, &turned}) one->paint(dab);
                plain.advice.clear();
                for (int choice = 0; choice < choices; ++choice) plain.advice.push_back(anyAdvice(chance));
                turned.advice = plain.advice;

                const Draft before = draft;
                const std::size_t stay = chance.below(3);
                const std::vector<LabelMap> masks = plain.answer(drawn.prompt, stay),
                                            others = turned.answer(drawn.prompt, stay);
                QVERIFY(drawn.path.empty() ? drawn.encloses(plain.anchor)
                                           : std::ranges::count(drawn.path, plain.anchor) > 0);
                std::vector<LabelMap> allowed;
                for (const Region& advice : plain.advice) {
                    std::ranges::move(allowedMasks(before, drawn, advice, plain.anchor), std::back_inserter(allowed));
                    QVERIFY(std::ranges::count(allowed, masks.front().voxels, &LabelMap::voxels) > 0);
                }
                QCOMPARE(others.size(), masks.size());
                for (std::size_t index = 0; index < masks.size(); ++index) {
                    QVERIFY(std::ranges::count(allowed, masks[index].voxels, &LabelMap::voxels) > 0);
                    QVERIFY(others[index].voxels == turned.storage.stored(masks[index]).voxels);
                }
                QCOMPARE(draft.prompts().size(), before.prompts().size() + 1);
                checkHistory(draft, before, masks);
                alternatives += masks.size() - 1;
            }
        }
        QCOMPARE_GT(alternatives, 20U);
    }

    void removingPromptsForgetsTheAnswersThatWerePassedOver() {
        for (unsigned seed = 0; seed < 8; ++seed) {
            Chance chance(seed);
            const LabelMap base = chance.blobs(grid, 8, 2);
            StoredAs cycled(base, 0);
            Draft direct(base);
            for (int step = 0; step < 4; ++step) {
                cycled.advice.clear();
                for (int choice = 0; choice < choices; ++choice) cycled.advice.push_back(anyAdvice(chance));
                const Drawn drawn(chance, static_cast<PromptKind>(chance.below(4)), 2);
                const LabelMap chosen = cycled.answer(drawn.prompt, chance.below(3)).back();
                Edit edit{.promptsAdded = {cycled.open.draft().prompts().back()}};
                for (const VoxelIndex at : voxelsOf(grid.bounds()))
                    if (chosen.at(at) != direct.mask().at(at))
                        edit.runs.push_back({grid.offsetOf(at), 1, direct.mask().at(at), chosen.at(at)});
                direct.push(edit);
            }
            for (int left = 4; left > 0; --left) {
                const PromptId id = direct.prompts()[chance.below(left)].id;
                direct.push(planPromptRemoval(direct, labels, id).edit);
                cycled.open.push(planPromptRemoval(cycled.open.draft(), labels, id).edit, false);
                QVERIFY(cycled.open.draft().mask().voxels == direct.mask().voxels);
            }
            QVERIFY(direct.mask().voxels == base.voxels);
        }
    }

private:
    /// Each undo goes back one answer, and the last to the draft before the prompt.
    static void checkHistory(Draft draft, const Draft& before, const std::vector<LabelMap>& masks) {
        for (const LabelMap& mask : std::views::reverse(masks)) {
            QVERIFY(draft.mask().voxels == mask.voxels && draft.prompts().size() == before.prompts().size() + 1);
            QCOMPARE(draft.undoPosition() + 1, draft.position());
            draft.stepTowards(0);
        }
        QVERIFY(draft.mask().voxels == before.mask().voxels && Layer(draft).byHand() == Layer(before).byHand());
        QVERIFY(draft.prompts() == before.prompts());
    }
};

}  // namespace limn::click_rules_test

LIMN_SUITE(limn::click_rules_test, ClickRulesTest)
#include "ClickRulesTest.moc"
