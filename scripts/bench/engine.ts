import type { Parcel, Workload } from './programs/workload.js';
import type { Rig } from './rig.js';

/** Runs one case to its end, and gives its result. */
export type Submit = (input: Parcel) => Promise<unknown>;

/** A workflow engine that can be measured. */
export interface Engine {
  name: string;
  modes: string[];
  /** For modes too slow to finish more cases than this within a measurement's time. */
  maxInFlight?: Record<string, number>;
  /** Starts it on the rig, with an empty store, and resolves once it takes cases. */
  launch(rig: Rig, workload: Workload, mode: string): Promise<Submit>;
}

/** An engine to compare with. It is no dependency of this project, and has its own folder. */
export interface Rival extends Engine {
  install(): void;
  isInstalled(): boolean;
}
