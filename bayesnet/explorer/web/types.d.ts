// The shapes that the page's scripts share. `Contents` is what explorer/contents.py writes.

interface Contents {
  description: string;
  variables: Variable[];
  /** Of the whole graph, in pixels. */
  width: number;
  height: number;
  plan: Plan;
  findings: [number, Finding][];
}

/** Factors are numbered: the nodes' tables, the likelihoods, the number 1, and then the steps. */
interface Plan {
  /** How many states each node has. The variables shown come first, then the helpers of rules. */
  sizes: number[];
  /** How many of the nodes have a likelihood. */
  visible: number;
  /** Of each factor. The last has none, and so is one number. */
  scopes: number[][];
  /** Where each node's table begins in `values`, which may be deflated floats, in base 64. */
  starts: number[];
  values: number[] | string;
  /** Two factors, whose product is summed down to the step's scope. Where `sum` names three nodes,
   * only the entries count in which the first two add up to the third. */
  steps: { left: number; right: number; sum?: number[] }[];
  /** In the order in which they are made. The page fills their tables with their policies. */
  decisions?: number[];
  /** The nodes whose findings could make a policy go by more than its table does. */
  unheeded?: number[];
}

interface Variable {
  name: string;
  title: string;
  description: string;
  unit: string;
  group: string;
  kind: "chance" | "decision" | "utility";
  states: string[];
  stateTitles: string[];
  parents: number[];
  children: number[];
  /** Its card's left, top, width and height, and whether its text or its states may not fit. */
  box: number[];
  crowded: boolean;
  color: string;
  hidden: boolean;
  /** The node that a typed number and the mean go by: its own, or one with finer cells. */
  cells: number;
  /** The number that each cell stands for, and the greatest in each but the last. */
  numbers: number[];
  tops?: number[];
  /** The numbers at which what depends on a measurement may jump. */
  breaks?: number[];
  /** The greatest number in each bin but the last, and the range as numbers and in words. */
  bins?: { tops: number[]; ends: number[]; range: string; dated: boolean; falls: boolean };
  /** For each state, its value or its bin in words. */
  meanings: string[];
  /** Its rule in plain words: a sentence, and then any items of a list. */
  rule: string[];
  /** False where a rule is worked out through helper nodes, without its full table. */
  hasTable: boolean;
}

/** The entries are `values` × e^`shift`, and the largest value is 1. */
interface Factor {
  values: Float64Array;
  shift: number;
  /** The logarithm of the least value above 0. Where no float holds that, `values` are logarithms. */
  floor: number;
  /** The utility to be expected in each entry: where factors multiply, these add. */
  means?: Float64Array;
}

/** Where each combination of a step's states lies in a factor: at an outer offset plus an inner one. */
type Offsets = { outer: Int32Array; inner: Int32Array; size: number };

/** A state, perhaps with the number or date that was typed for it; or else a likelihood for each state. */
type Finding = { state?: number; typed?: string; weights?: number[] };

/** By the variable's position, oldest first. For a decision, a finding is the option chosen. */
type Findings = Map<number, Finding>;

/** For each decision, the option taken in each row of its table. */
type Policies = Map<number, number[]>;

interface Answer {
  /** ln P(findings). */
  logTotal: number;
  marginals: number[][];
  policies: Policies;
  /** For each decision that is not past. */
  advice: Map<number, Advice>;
}

interface Advice {
  /** The expected total utility if each option were always taken. */
  totals: number[];
  /** The options that are best whatever becomes known before the decision. There may be none. */
  best: number[];
  /** The rows of its table that can arise. */
  situations: number[];
}

/** `culprits` are the findings to do without, and each way out leads to other findings. */
type Refusal = {
  message: string;
  culprits: number[];
  ways: { words: string; findings: Findings }[];
};

type Scenario = { name: string; findings: Findings; answer: Answer };

interface Session {
  /** They are always possible: a change that is not is refused, with a notice. */
  findings: Findings;
  answer: Answer;
  scenarios: Scenario[];
  /** The name of the scenario that the bars are compared with, in place of no findings. */
  pinned?: string;
  target?: { node: number; state: number };
  selected?: number;
  notice?: { message: string; offers: { words: string; take: () => void }[] };
}
