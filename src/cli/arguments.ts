import { type Command, InvalidArgumentError } from 'commander';
import type { Context } from './terminal.js';

type Action = (context: Context, ...parameters: never[]) => unknown;

/** Each command's code is loaded only when it runs, which keeps the command line quick. */
export function run<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Action>>,
  name: Name,
) {
  return async (...parameters: unknown[]): Promise<void> => {
    const context = (parameters.at(-1) as Command).optsWithGlobals<Context>();
    await (await load())[name](context, ...(parameters as never[]));
  };
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function binding(
  value: string,
  earlier: Record<string, string> = {},
): Record<string, string> {
  const [, role, org] = /^([^=]+)=([^=]+)$/.exec(value) ?? [];
  if (role === undefined || org === undefined)
    throw new InvalidArgumentError('Write it as ROLE=ORG.');
  return { ...earlier, [role]: org };
}

export function integer(value: string): number {
  if (!/^\d{1,9}$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}
