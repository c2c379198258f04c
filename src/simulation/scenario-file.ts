import type { Fields, Status } from '../api/types.js';
import { durationMs, DURATION_FORMAT } from '../schema/duration.js';
import type { Problem } from '../schema/problem.js';
import { objectOf, shapeChecker } from '../schema/shape.js';

export interface ScenarioFile {
  /** A schema, or the path of one, relative to the file. */
  schema: string | object;
  scenarios: Scenario[];
}

export interface Scenario {
  name: string;
  input?: Fields;
  offered?: string[];
  steps?: ScenarioStep[];
  status?: Status;
  output?: Fields;
}

export interface ScenarioStep {
  do?: string;
  claim?: string;
  finish?: string;
  late?: string;
  race?: string[];
  sleep?: string;
  cancel?: true;
  with?: Fields;
  output?: Fields;
  more?: unknown[];
  error?: string;
  then?: string[];
}

export const ACTIONS = ['do', 'claim', 'finish', 'late', 'race', 'sleep', 'cancel'] as const;

const text = { type: 'string' };
const names = { type: 'array', items: text };
const fields = { type: 'object' };

const step = objectOf({
  do: text,
  claim: text,
  finish: text,
  late: text,
  race: { ...names, minItems: 2 },
  sleep: text,
  cancel: { enum: [true] },
  with: fields,
  output: fields,
  more: { type: 'array' },
  error: text,
  then: names,
});
const scenario = objectOf(
  {
    name: text,
    input: fields,
    offered: names,
    steps: { type: 'array', items: step },
    status: { enum: ['running', 'completed', 'cancelled', 'failed'] },
    output: fields,
  },
  ['name'],
);
const checkShape = shapeChecker(
  objectOf(
    {
      schema: { type: ['string', 'object'] },
      scenarios: { type: 'array', minItems: 1, items: scenario },
    },
    ['schema', 'scenarios'],
  ),
);

export function checkScenarioFile(value: unknown): Problem[] {
  const misshapen = checkShape(value);
  if (misshapen.length > 0) return misshapen;
  return (value as ScenarioFile).scenarios.flatMap(({ steps = [] }, index) =>
    steps.flatMap((each, position): Problem[] => {
      const about = { code: 'shape', path: ['scenarios', index, 'steps', position] };
      if (ACTIONS.filter((action) => action in each).length !== 1) {
        return [
          {
            ...about,
            message: 'A step takes exactly one action.',
            fix: `Use one of ${ACTIONS.join(', ')}.`,
          },
        ];
      }
      const isTimeless = each.sleep !== undefined && Number.isNaN(durationMs(each.sleep));
      return isTimeless
        ? [{ ...about, message: 'This is no valid duration.', fix: DURATION_FORMAT }]
        : [];
    }),
  );
}
