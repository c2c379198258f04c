import { TuttiError } from '../api/errors.js';
import { readText } from '../node/text-file.js';
import { type Compiled, compileText } from '../partition/compile.js';
import { describeProblem } from '../schema/problem.js';

/** An unsound schema passes: drawing or running it is a good way to see what is wrong with it. */
export function compileFile(file: string): Compiled {
  const { compiled, problems } = compileText(readText(file));
  if (compiled) return compiled;
  throw new TuttiError(
    'invalid_schema',
    problems.map((problem) => describeProblem(file, problem)).join('\n'),
  );
}
