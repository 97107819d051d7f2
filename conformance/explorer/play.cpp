#include "conformance/explorer/play.h"

#include "conformance/harness/recorder.h"

namespace ibconform::explorer {

Source Drawn(Draw& draw, unsigned length) {
  return [&draw, left = length](Course& course) mutable {
    return left-- > 0 ? draw.Next(course) : std::nullopt;
  };
}

Source Listed(const std::vector<Action>& actions) {
  return [&actions, next = actions.begin()](
             Course& course) mutable -> std::optional<std::pair<Action, Step>> {
    while (next != actions.end()) {
      const Action& action = *next++;
      if (std::optional<Step> step = course.Plan(action)) return std::pair(action, *step);
    }
    return std::nullopt;
  };
}

void Play(harness::Scenario& test, const World& world, const Circumstances& circumstances,
          const Source& source, const Witness& witness) {
  // After a failed check the model and the implementation have parted ways.
  const auto is_sound = [] { return harness::Recorder::Current().Conclude().findings.empty(); };
  const std::unique_ptr<Course> course = world.open(test, circumstances);
  witness.on_setup(course->Describe());
  course->Begin();
  while (is_sound()) {
    auto next = source(*course);
    if (!next) {
      course->End();
      return;
    }
    auto& [action, step] = *next;
    action.text = step.text;
    witness.on_action(action);
    step.perform();
  }
}

}  // namespace ibconform::explorer
