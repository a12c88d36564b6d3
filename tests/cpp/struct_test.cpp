#include "fixture.hpp"

using namespace heddle;
using std::vector;
using testing::HasSubstr;

// NOLINTBEGIN(modernize-avoid-c-arrays)
struct Body {
    float x, y, z, mass;
    bool operator==(const Body&) const = default;
};
HEDDLE_STRUCT(Body, x, y, z, mass);

enum class State : uint16_t { idle, moving };

/// Its name is also one of Heddle's own, and so are some of its fields'.
struct Site {
    int8_t size;
    alignas(32) double pos[3];
    bool value;
    State state;
    Body body;
    std::array<int, 2> ids;
    int16_t grid[2][2];
};
HEDDLE_STRUCT(Site, size, pos, value, state, body, ids, grid);

struct Span {
    Span() = default;
    Span(int from, float by) : start(from), step(by) {}
    int start = 0;
    float step = 0;
};
HEDDLE_STRUCT(Span, step, start);

struct Metres {
    float length;
};
HEDDLE_STRUCT(Metres, length);
// NOLINTEND(modernize-avoid-c-arrays)

namespace {

ON_EVERY_DEVICE(Structs);

using Float3 = Vec<float, 3>;

static_assert(sizeof(Vec<double, 3>) == 32 && alignof(Vec<double, 3>) == 32);
static_assert(sizeof(Vec<uint8_t, 2>) == 2 && alignof(Vec<int, 4>) == 16);
static_assert(dot(2.0F * Float3{1, 2, 3} - 1.0F, -Float3{1, 1, 1} / 2) == -4.5F);

Val<Body> operator+(const Val<Body>& a, const Val<Body>& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.mass + b.mass};
}

const Site sample{-3, {1.5, 2.5, 3.5}, true, State::moving, {1, 2, 3, 4}, {7, 8}, {{1, 2}, {3, 4}}};

TEST_P(Structs, FieldsAreReadInALoop) {
    const Kernel pull{"pull", [](Item it, In<Body> bodies, Out<float> force) {
        Val<Body> me = bodies[it.index()];
        Var<float> total = 0.0F;
        for (auto j : range(bodies.size())) {
            Val<Body> other = bodies[j];
            when(j != it.index(), [&] { total += other.mass / abs(other.x - me.x); });
        }
        force[it.index()] = total;
    }};
    EXPECT_EQ(output<float>(pull, Range{2}, 2, upload<Body>({{0, 0, 0, 4}, {2, 0, 0, 6}})),
              (vector<float>{3, 2}));
}

TEST_P(Structs, AreBuiltAndStoredWholeOrByField) {
    const Kernel kernel{"build", [](Item, Val<float> f, Out<Body> out) {
        Var<Body> b;
        b.x = 1.0F;
        b.mass += f;
        out[0] = b;
        const Val<Body> before = b;
        Var<Body> copy = b;
        b = {f, f, 0, 0};
        copy.y = 9;
        out[1] = before + copy;
        out[2] = Val<Body>{f, 2, 3.0F, b.x};
        out[3].z = f;
        out[3].z *= 2;
        out[4] = Body{4, 3, 2, 1};
        out[5] = select(f > 0, out[4], b);
        copy = b;
        out[6] = copy;
        out[7] = Var<Body>{1, f, 1, f};
    }};
    EXPECT_EQ(output<Body>(kernel, Range{1}, 8, 5.0F), (vector<Body>{{1, 0, 0, 5},
                                                                     {2, 9, 0, 10},
                                                                     {5, 2, 3, 5},
                                                                     {0, 0, 10, 0},
                                                                     {4, 3, 2, 1},
                                                                     {4, 3, 2, 1},
                                                                     {5, 5, 0, 0},
                                                                     {1, 5, 1, 5}}));
}

TEST_P(Structs, EveryFieldOfAnArgumentArrives) {
    const Kernel kernel{"copy", [](Item, Val<Site> site, Out<Site> out) { out[0] = site; }};
    const Site got = output<Site>(kernel, Range{1}, 1, sample)[0];
    EXPECT_EQ(got.size, -3);
    EXPECT_THAT(got.pos, testing::ElementsAre(1.5, 2.5, 3.5));
    EXPECT_TRUE(got.value);
    EXPECT_EQ(got.state, State::moving);
    EXPECT_EQ(got.body, sample.body);
    EXPECT_EQ(got.ids, sample.ids);
    EXPECT_EQ(got.grid[1][0], 3);
}

TEST_P(Structs, ArraysInThemTakeHostAndStagedIndices) {
    const Kernel kernel{"index", [](Item, Val<int> k, InOut<Site> sites, Out<double> out) {
        const auto before = sites[0];
        Var<Site> local = before;
        sites[0].pos[k] = 10.0;
        sites[0].grid[k][0] += 5;
        local.pos[k] += 1;
        local.ids = {5, k};
        out[0] = before.pos[k];
        out[1] = before.pos[2];
        out[2] = sites[0].pos[1];
        out[3] = before.grid[k][k];
        out[4] = sites[0].grid[1][k - 1];
        out[5] = local.pos[1];
        out[6] = local.ids[k] + local.body.mass;
        out[7] = before.value && before.state == State::moving;
    }};
    EXPECT_EQ(output<double>(kernel, Range{1}, 8, 1, upload<Site>({sample})),
              (vector<double>{2.5, 3.5, 10, 4, 8, 3.5, 5, 1}));
}

TEST_P(Structs, AnIndexOutsideAFieldFaults) {
    const Kernel kernel{
        "outside", [](Item, Val<int> k, Val<Site> site, Out<double> out) { out[0] = site.pos[k]; }};
    EXPECT_THAT(message_of<Fault>([&] { output<double>(kernel, Range{1}, 1, 3, sample); }),
                HasSubstr("index 3 is outside the array, which has 3 elements"));
}

TEST_P(Structs, ValuesFollowTheDeclarationWhateverTheListsOrder) {
    const Kernel kernel{"order", [](Item, Val<Span> span, Out<Span> out) {
        out[0] = {span.start + 1, span.step * 2};
    }};
    const Span got = output<Span>(kernel, Range{1}, 1, Span(3, 0.25F))[0];
    EXPECT_EQ(got.start, 4);
    EXPECT_EQ(got.step, 0.5F);
}

TEST_P(Structs, FieldsThatAreNotUsedDoNotCountTowardsTheSizeLimit) {
    using Row = std::array<int, 1000>;
    const Kernel kernel{"rows", [](Item, In<Row> rows, Out<int> out) {
        Var<int> total;
        for (int k = 0; k < 110; ++k) total += rows[0][k];
        out[0] = total;
    }};
    Row ones{};
    ones.fill(1);
    EXPECT_EQ(output<int>(kernel, Range{1}, 1, upload<Row>({ones})), vector<int>{110});
}

TEST_P(Structs, VectorsHaveArithmetic) {
    const Kernel kernel{"vec", [](Item, Val<int> k, Val<Float3> a, In<Float3> x, Out<Float3> out) {
        const Float3 host{1, 1, 2};
        out[0] = a + x[0];
        out[1] = 2 * a - host;
        out[2] = -a / a.y;
        out[3] = host * a.z;
        Var<Float3> v;
        v += a;
        v *= 2.0F;
        v[k] = dot(a, host);
        v.x = x[0][k];
        out[4] = v;
        out[5] = {a[k], a[0], dot(v, v)};
        out[5][k] += 1;
    }};
    EXPECT_EQ(output<Float3>(kernel, Range{1}, 6, 1, Float3{1, 2, 3}, upload<Float3>({{4, 5, 6}})),
              (vector<Float3>{
                  {5, 7, 9}, {1, 3, 4}, {-0.5, -1, -1.5}, {3, 3, 6}, {5, 9, 6}, {2, 2, 142}}));
}

TEST(HostVec, RefusesAnIndexOutsideIt) {
    Vec<int, 3> v{1, 2, 3};
    v += v;
    v[1] = 0;
    EXPECT_EQ(v, (Vec<int, 3>{2, 0, 6}));
    EXPECT_THROW(v[3], UsageError);
}

TEST_P(Structs, OfOneFieldAreBuiltLikeOthers) {
    const Kernel kernel{"one", [](Item, Val<float> x, Out<float> out) {
        const Var<Metres> staged{x};
        const Var<Metres> host = {2};
        Var<Metres> copy{staged};
        copy = {copy.length + host.length};
        out[0] = copy.length + Val<Metres>{x}.length;
    }};
    EXPECT_EQ(output<float>(kernel, Range{1}, 1, 3.0F), vector<float>{8});
}

} // namespace
