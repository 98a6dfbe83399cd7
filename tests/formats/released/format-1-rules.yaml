# Format 1 with rules, short rows, numbers, looks and decisions, as `save` wrote it.
# Later releases must open this file as it is: never edit it.
name: rules, numbers, looks and decisions
plates:
  t: 3
  site: [north, south]
variables:
  Pump:
    label: Main pump
    states: [ok, failed]
    labels: [Running, Broken down]
    table: [_, 0.1]
    position: [120, 40.5]
    color: "#336699"
    group: Plant
  Switch:
    states: [on, off, stuck]
    table: {on: 0.75, off: _}
  Flow:
    states: [yes, no]
    parents: [Pump, Switch]
    table:
      ok, on: yes
      _:      no
  Outage:
    states: [ok, failed]
    any: {when: {Pump: failed, Switch: [off, stuck]}, then: failed}
  Both:
    states: [ok, failed]
    all: {when: {Pump: failed, Switch: off}, then: failed}
  Faults:
    count: {when: {Pump: failed, Switch: off}}
  Alarm:
    states: [quiet, loud]
    noisy_or:
      when: {Pump: failed, Switch: off}
      then: loud
      link: [0.8, 0.4]
      leak: 0.05
  Shaking:
    states: [high, medium, low]
    noisy_max:
      absent: low
      causes: {Pump: {failed: [0.5, 0.3, 0.2]}, Switch: {off: [0, 0.4, 0.6]}}
      leak: [0, 0.1, 0.9]
  Wear:
    states: [low, medium, high]
    ranked: {weights: {Pump: 2, Flow: -1}, sd: 0.2}
  Load:
    states: [light, heavy]
    values: [1, 3]
    unit: t
    type: number
    table: [0.5, 0.5]
  Heat:
    bins: [65]
    range: [20, 120]
    closed: left
    unit: °C
    formula: normal(55 + 10 * Load, 8)
  Depth:
    states: [deep, middle, shallow]
    bins: [10, 2]
    range: [0, 30]
    falling: true
    table: [0.2, 0.3, 0.5]
  Built:
    states: [old, new]
    bins: [2020-01-01]
    range: [2000-01-01, 2030-01-01]
    type: date
    table: [0.25, 0.75]
  Seen:
    states: [night, day]
    bins: ["2024-03-01 06:30:00"]
    type: datetime
    table: [0.5, 0.5]
  Crew:
    states: [1, 2]
    type: integer
    table: [0.75, 0.25]
    counts: [4, 2]
    estimate: map
    by_em: true
  Manned:
    states: [False, True]
    type: boolean
    table: True
  Code:
    states: [01, 02]
    type: text
    table: [0.5, _]
  Rust[t]:
    states: [no, yes]
    noisy_max: {causes: {"Rust[t-1]": {yes: [0, 1]}}, leak: [0.8, 0.2]}
    initial: no
  Mood[t]:
    states: [low, high]
    ranked: {weights: {"Mood[t-1]": 1}, sd: 0.25}
    initial: [_, 0.5]
  Level[t]:
    states: [0, 1, 2]
    formula: min(Level[t-1] + 1, 2)
    initial: 0
  Leak[site]:
    label: Leak found
    states: [yes, no]
    formula: bernoulli(0.5 if Pump == failed else 0.1)
  Flooded:
    states: [dry, wet]
    parents: Leak[site]
    at_least: {when: yes, then: wet, k: 2}
  Valve[site]:
    states: [open, shut]
    table: [_, 0.25]
    tables:
      south: shut
  Busy[t]:
    states: [0, 1]
    type: integer
    parents: Busy[t-1]
    initial: [0.25, 0.75]
    table:
      0: [0.75, 0.25]
      1: [0.5, 0.5]
    initial_counts: [2, 4]
    counts:
      0: [4, 2]
      1: [2, 2]
    estimate: map
    by_em: true
  Inspect:
    decision: [yes, no]
  Paint[t]:
    decision: [yes, no]
    parents: Inspect, Rust[t], Paint[t-1]
  Seal[site]:
    decision: [yes, no]
    parents: Paint[3], Leak[site]
  Fee:
    unit: €
    utility: -3 if Inspect == yes else 0
  Upkeep[t]:
    parents: Paint[t], Rust[t]
    utility:
      yes, _:  -2
      no, yes: -5
      no, no:  0
  Change[t]:
    parents: Rust[t-1]
    initial: 7
    utility:
      no:  0
      yes: -1
  Damage[site]:
    utility: -4 if Seal[site] == yes else -10 if Leak[site] == yes else 0
