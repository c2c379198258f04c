import { Batch, Frame } from '#proto';
import type { ChangeRequest, Intervention } from '../../src/api/operations.js';
import type { Completion } from '../../src/api/types.js';
import { CONTROL_LANE } from '../../src/choreography/channel/lane.js';
import { detailOf } from '../../src/choreography/views.js';
import { SimulatedStage } from '../../src/simulation/simulated-stage.js';
import type { World, WorldOptions } from '../../src/simulation/world.js';
import { compiled } from './schemas.js';

/** A schema with three roles, from text that is indented as in the tests. */
export function schemaOf(body: string) {
  return `name: case\nroles: [a, b, c]\n${body.replaceAll(/^ {6}/gm, '')}`;
}

/** A started case on simulated peers, with shorthands for what tests do to it. */
export function simulate(
  schema: string,
  input?: Record<string, unknown>,
  options?: Partial<WorldOptions>,
) {
  const stage = new SimulatedStage(compiled(schema), options);
  const { world } = stage;
  stage.start(input);

  const offer = (task: string) => {
    const item = stage.look().offers.find((each) => each.task === task);
    if (!item) throw new Error(`${task} is not on offer`);
    return item;
  };
  const claim = (task: string) => {
    const [item] = stage.claim([offer(task)]);
    if (!item) throw new Error(`the claim of ${task} was not granted`);
    return item;
  };
  const inspect = (org: string) => {
    const data = world.peer(org).inspect(stage.caseId);
    if (!data) throw new Error(`${org} does not know the case`);
    return data;
  };
  return {
    stage,
    world,
    offer,
    claim,
    offered: () =>
      stage
        .look()
        .offers.map(({ task }) => task)
        .sort(),
    perform(task: string, output?: Completion['output'], rest?: Partial<Completion>) {
      const item = claim(task);
      return stage.complete(item, { id: item.id, output, ...rest });
    },
    act(org: string, action: Intervention) {
      world.settle();
      world.call(org, { ...action, id: stage.caseId });
      world.settle();
    },
    /** Leaves it time enough to give up. */
    change(request: ChangeRequest) {
      world.call('a', { ...request, id: stage.caseId });
      world.sleep(20_000);
      if (!stage.lastChange) throw new Error('the change has not ended');
      return stage.lastChange;
    },
    detail: (org: string) => detailOf(inspect(org)),
    history: (org: string) => world.peer(org).history(stage.caseId),
  };
}

/** Every frame about a case that any peer has put in its outbox. */
export function framesSent(world: World) {
  return world.peers.flatMap(({ org, disk }) =>
    [...disk.outbox.values()]
      .flat()
      .filter(({ lane }) => lane !== CONTROL_LANE)
      .flatMap(({ partner, bytes }) =>
        Batch.decode(bytes).frames.map((frame) => ({
          from: org,
          to: partner,
          frame: Frame.decode(frame),
        })),
      ),
  );
}
