/** The rivals, and how the command line names them. */
import type { Rival } from '../engine.js';
import { dbos } from './dbos.js';
import { restate } from './restate.js';
import { temporal } from './temporal.js';

/** A rival in one of its modes. */
export interface Opponent {
  engine: Rival;
  mode: string;
}

export function rivalsIn(peers: string): Rival[] {
  return [restate(peers), dbos(peers), temporal(peers)];
}

/** `restate` stands for all of its modes, and `restate:http` for one. */
export function namesOf({ engine, mode }: Opponent): string[] {
  return [engine.name, `${engine.name}:${mode}`];
}

export function opponentsIn(peers: string): Opponent[] {
  return rivalsIn(peers).flatMap((engine) => engine.modes.map((mode) => ({ engine, mode })));
}
