/** What processes use, from /proc. Where there is none, as on macOS, the figures are absent. */
import { existsSync, readFileSync } from 'node:fs';

const HAS_PROC = existsSync('/proc/self/stat');
const TICK_MS = 10;
const PF_FORKNOEXEC = 0x40;

/** Milliseconds of CPU time so far. */
export interface CpuTimes {
  engine: number;
  generator: number;
  machine: number;
}

export function cpuTimes(pids: number[]): CpuTimes | undefined {
  if (!HAS_PROC) return undefined;
  const [, user, nice, system, , , irq, softIrq, stolen] = read('stat').split(/\s+/);
  return {
    engine: sum(pids.flatMap(family).map(cpuMsOf)),
    generator: cpuMsOf(process.pid),
    machine: TICK_MS * sum([user, nice, system, irq, softIrq, stolen]),
  };
}

export function rssMb(pids: number[]): number | undefined {
  if (!HAS_PROC) return undefined;
  const programs = pids.flatMap(family).filter((pid) => !isFork(pid));
  return sum(programs.map(residentKb)) / 1024;
}

/**
 * Of a process and its forks, with what they share counted once. This comes close to their PSS,
 * which takes so long to read that it would delay the cases being timed.
 */
function residentKb(pid: number): number {
  const forks = childrenOf(pid).filter(isFork);
  const statuses = [pid, ...forks].map((member) => read(`${member}/status`));
  const each = (field: string): number[] =>
    statuses.map((status) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1] ?? 0));
  const [inherited = 0, ...heaps] = each('RssAnon');
  const added = sum(heaps.map((heap) => Math.max(0, heap - inherited)));
  return inherited + added + Math.max(...each('RssFile')) + Math.max(...each('RssShmem'));
}

/** Whether it still runs its parent's program, as those that serve PostgreSQL's clients do. */
function isFork(pid: number): boolean {
  return (Number(statAfterName(pid)[6]) & PF_FORKNOEXEC) !== 0;
}

/** User and system time, of the process and of its children that have ended. */
function cpuMsOf(pid: number): number {
  return TICK_MS * sum(statAfterName(pid).slice(11, 15));
}

function statAfterName(pid: number): string[] {
  const stat = read(`${pid}/stat`);
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function family(pid: number): number[] {
  return [pid, ...childrenOf(pid).flatMap(family)];
}

function childrenOf(pid: number): number[] {
  return (read(`${pid}/task/${pid}/children`).match(/\d+/g) ?? []).map(Number);
}

function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    // The process has just ended.
    return '';
  }
}

function sum(figures: (string | number | undefined)[]): number {
  return figures.reduce<number>((total, figure) => total + Number(figure ?? 0), 0);
}
