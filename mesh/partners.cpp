// Space is cut into small cubes, and what lies in one meets on the rank that a hash chooses.
#include "mesh/partners.hpp"

#include "comm/shuffle.hpp"

namespace easier::detail::mesh {
namespace {

using Cube = std::array<Index, 3>;

int rank_of(const Cube& cube, int rank_count) {
  std::uint64_t hash = 0;
  for (const Index i : cube) hash = (hash ^ hash >> 29 ^ std::uint64_t(i)) * 0x9E3779B97F4A7C15;
  return static_cast<int>((hash >> 32) % rank_count);
}

bool is_nearer(const Point& place, const Placed& one, const Placed& best) {
  return best.number == kNone || std::pair{length(one.place - place), one.number} <
                                     std::pair{length(best.place - place), best.number};
}

}  // namespace

std::vector<Placed> find_partners(const Communicator& ranks, const std::vector<Placed>& seekers,
                                  const std::vector<Placed>& others, const Point& origin,
                                  double tolerance) {
  const auto cube_of = [&](const Point& place, double margin) {
    Cube cube{};
    for (int a = 0; a < 3; ++a) {
      const double steps = (place[a] - origin[a] + margin) / (16 * tolerance);
      cube[a] = std::llround(std::clamp(steps, -1e18, 1e18));
    }
    return cube;
  };
  const auto home = [&](const Placed& other) { return cube_of(other.place, 0); };
  const comm::Shuffle to_homes{ranks, std::ssize(others),
                               [&](Index i) { return rank_of(home(others[i]), ranks.size()); }};
  std::vector<Placed> held = to_homes.forward(others);
  std::ranges::sort(held, {}, home);

  struct Question {
    Cube cube;
    Point place;
    std::size_t seeker;
  };
  std::vector<Question> questions;
  for (std::size_t i = 0; i < seekers.size(); ++i) {
    const Point& place = seekers[i].place;
    const Cube low = cube_of(place, -tolerance), high = cube_of(place, tolerance);
    for (int corner = 0; corner < 8; ++corner) {
      Cube cube = low;
      for (int a = 0; a < 3; ++a) cube[a] += corner >> a & 1;
      if (std::ranges::equal(cube, high, std::less_equal{})) questions.push_back({cube, place, i});
    }
  }
  const comm::Shuffle to_cubes{ranks, std::ssize(questions),
                               [&](Index i) { return rank_of(questions[i].cube, ranks.size()); }};
  std::vector<Placed> answers;
  for (const Question& question : to_cubes.forward(questions)) {
    Placed& best = answers.emplace_back();
    for (const Placed& other : std::ranges::equal_range(held, question.cube, {}, home)) {
      if (length(other.place - question.place) > tolerance) continue;
      if (is_nearer(question.place, other, best)) best = other;
    }
  }
  answers = to_cubes.backward(std::move(answers));

  std::vector<Placed> partners(seekers.size());
  for (std::size_t i = 0; i < questions.size(); ++i) {
    Placed& best = partners[questions[i].seeker];
    if (answers[i].number != kNone && is_nearer(questions[i].place, answers[i], best)) {
      best = answers[i];
    }
  }
  return partners;
}

}  // namespace easier::detail::mesh
