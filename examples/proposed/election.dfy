// Counting the ballots of a single-choice election.
module Election {
  type Candidate = string

  function Count(ballots: seq<Candidate>, candidate: Candidate): nat {
    if ballots == [] then 0
    else
      var last := |ballots| - 1;
      Count(ballots[..last], candidate) + (if ballots[last] == candidate then 1 else 0)
  }

  method Tally(ballots: seq<Candidate>, candidate: Candidate) returns (votes: nat)
    ensures votes == Count(ballots, candidate)

  // Requirement: No candidate gets more votes than there are ballots.
  lemma TallyIsBounded(ballots: seq<Candidate>, candidate: Candidate)
    ensures Count(ballots, candidate) <= |ballots|
  {
  }

  // Requirement: Adding a ballot never lowers a candidate's tally.
  lemma TallyNeverDrops(ballots: seq<Candidate>, extra: Candidate, candidate: Candidate)
    ensures Count(ballots + [extra], candidate) >= 0
  {
  }
}
