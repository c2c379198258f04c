import { ownCard, parseCard } from '../../node/directory/card.js';
import { type InitOptions, initOrganization } from '../../node/directory/init.js';
import * as partners from '../../node/directory/partners.js';
import { parseJson, readText } from '../../node/text-file.js';
import { connect } from '../connect.js';
import { type Context, print, remark, show, table } from '../terminal.js';

export async function init(context: Context, options: Omit<InitOptions, 'dir'>): Promise<void> {
  const { dir } = context;
  const card = await initOrganization({ ...options, dir });
  show(context, { dir, ...card }, () => [
    `Made ${card.org} in ${dir}.`,
    'Next: give partners the output of "tutti card", add theirs with "tutti partner add FILE",',
    'and run "tutti daemon".',
  ]);
}

export async function reload(context: Context): Promise<void> {
  const answer = await connect(context.dir).reloadSettings();
  show(context, answer, () => [
    'The settings are reloaded.',
    ...answer.needRestart.map((key) => `The new "${key}" needs a restart.`),
  ]);
}

export function card({ dir }: Context): void {
  print(JSON.stringify(ownCard(dir), null, 2));
}

export async function addPartner(
  context: Context,
  file: string,
  options: { autoAccept?: boolean },
): Promise<void> {
  const given = parseCard(parseJson(readText(file), file), file);
  const { org, peerId, autoAccept } = partners.addPartner(context.dir, given, options);
  const client = connect(context.dir);
  if (await client.isReady()) await client.reloadPartners();
  show(
    context,
    { org, peerId, autoAccept },
    () => `${org} is a partner. Its peer id is ${peerId}.`,
  );
}

export async function listPartners(context: Context): Promise<void> {
  const { partners: cards, problems } = partners.readPartners(context.dir);
  const client = connect(context.dir);
  const links = (await client.isReady()) ? await client.partners() : [];
  const items = cards.map(({ org, peerId, addresses, autoAccept }) => ({
    ...{ org, peerId, addresses, autoAccept },
    ...links.find((link) => link.org === org),
  }));
  if (problems.length > 0) remark(problems);
  show(context, { items }, () =>
    table([
      ['PARTNER', 'LINK', 'BACKLOG', 'AUTO-ACCEPT', 'ADDRESSES', ''],
      ...items.map(({ org, linked, backlog, autoAccept, addresses, alert, problem }) => [
        org,
        linked ? 'up' : 'down',
        String(backlog ?? '-'),
        autoAccept ? 'yes' : 'no',
        addresses.join(' '),
        problem ?? alert ?? '',
      ]),
    ]),
  );
}
