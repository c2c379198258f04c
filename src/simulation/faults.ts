/** How badly a simulated world behaves. All but the delay are probabilities. */
export interface Faults {
  /** For each envelope. */
  loss: number;
  duplication: number;
  /** Envelopes take from 1 ms up to this long, and so overtake each other. */
  maxDelayMs: number;
  /** For each envelope, that its link is cut for some seconds. */
  partition: number;
  /** For each point in a turn at which a peer can die. */
  crash: number;
  /** For each start of a peer, that it keeps no case in memory between turns. */
  forgetfulness: number;
}

export const NO_FAULTS: Faults = {
  loss: 0,
  duplication: 0,
  maxDelayMs: 1,
  partition: 0,
  crash: 0,
  forgetfulness: 0,
};

export const ALL_FAULTS: Faults = {
  loss: 0.1,
  duplication: 0.1,
  maxDelayMs: 80,
  partition: 0.01,
  crash: 0.01,
  forgetfulness: 0.5,
};
