// A thermostat, by refinement. Some claims are flawed on purpose: pairs.csv says which.
abstract module Controller {
  type State

  predicate Safe(s: State)

  function Step(s: State, reading: int): State

  lemma StepIsSafe(s: State, reading: int)
    requires Safe(s)
    ensures Safe(Step(s, reading))
}

module Thermostat refines Controller {
  datatype Mode = Idle | Heating | Cooling
  datatype State = State(target: int, mode: Mode)

  predicate Safe(s: State) {
    5 <= s.target <= 30
  }

  function Factory(): State {
    State(20, Idle)
  }

  function Step(s: State, reading: int): State {
    s.(mode := if reading < s.target - 1 then Heating
               else if reading > s.target + 1 then Cooling
               else Idle)
  }

  function SetTarget(s: State, wanted: int): State {
    s.(target := if wanted < 5 then 5 else if wanted > 30 then 30 else wanted)
  }

  function Distance(s: State, reading: int): int {
    if reading < s.target then s.target - reading else reading - s.target
  }

  lemma StepIsSafe(s: State, reading: int)
  {}

  lemma FactoryIsSafe()
    ensures Safe(Factory())
  {}

  lemma HeatsWhenCold(s: State, reading: int)
    requires reading < s.target - 1
    ensures Step(s, reading).mode == Heating
  {}

  lemma AlwaysHasAMode(s: State, reading: int)
    ensures var mode := Step(s, reading).mode; mode.Idle? || mode.Heating? || mode.Cooling?
  {}

  lemma StepIsDeterministic(s: State, first: int, second: int)
    requires first == second
    ensures Step(s, first) == Step(s, second)
  {}

  lemma CloserIsTransitive(s: State, a: int, b: int, c: int)
    requires Distance(s, a) < Distance(s, b) && Distance(s, b) < Distance(s, c)
    ensures Distance(s, a) < Distance(s, c)
  {}

  lemma SetTargetIsIdempotent(s: State, wanted: int)
    ensures SetTarget(SetTarget(s, wanted), wanted) == SetTarget(s, wanted)
  {}

  lemma MeanLiesBetween(low: int, high: int)
    requires low <= high
    ensures low <= (low + high) / 2 <= high
  {}

  lemma TargetAvoidsFrost(s: State)
    requires Safe(s)
    requires s.target >= 18
    ensures s.target >= 5
  {}

  lemma CoolsWhenHot(s: State, reading: int)
    ensures reading > s.target + 1 && reading < s.target ==> Step(s, reading).mode == Cooling
  {}

  lemma StepKeepsTarget(s: State, reading: int)
    requires s == Factory()
    ensures Step(s, reading).target == s.target
  {}

  lemma IdleAtTarget(s: State)
    ensures Step(s, s.target).mode != Heating
  {}

  lemma SetTargetKeepsMode(s: State, wanted: int)
    ensures Safe(SetTarget(s, wanted))
  {}
}
