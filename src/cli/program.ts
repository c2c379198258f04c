import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { STATUSES } from '../api/types.js';
import { binding, collect, integer, run } from './arguments.js';
import { addMendingCommands } from './program-mending.js';

export function createProgram(): Command {
  const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
  const program = new Command('tutti')
    .description('Runs one workflow across companies that share no server.')
    .version(version)
    .addOption(
      new Option('--dir <dir>', "the organization's directory").env('TUTTI_DIR').default('.tutti'),
    )
    .option('--json', 'print JSON', false)
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Run with --help for usage.')
    .exitOverride();

  program.commandsGroup('Try it:');
  program
    .command('demo')
    .description('run an order across three organizations on this machine')
    .action(run(() => import('./commands/demo.js'), 'demo'));

  program.commandsGroup('Run an organization:');
  program
    .command('init')
    .description('make keys, configuration and an API token')
    .requiredOption('--org <name>', "the organization's name")
    .option('--listen <multiaddr>', 'where partners connect (default: /ip4/0.0.0.0/tcp/7401)')
    .option('--api <host:port>', 'where the HTTP API listens (default: 127.0.0.1:7400)')
    .option(
      '--announce <multiaddr>',
      'an address for the card, if not --listen; repeatable',
      collect,
    )
    .action(run(() => import('./commands/setup.js'), 'init'));
  program
    .command('daemon')
    .description('run the peer')
    .option('--handlers <file>', 'a module whose default export maps task names to functions')
    .action(run(() => import('./commands/daemon.js'), 'daemon'));
  program
    .command('reload')
    .description('make the daemon read its settings and secrets again, and say what is wrong')
    .action(run(() => import('./commands/setup.js'), 'reload'));
  program
    .command('card')
    .description("print this organization's public card")
    .action(run(() => import('./commands/setup.js'), 'card'));
  const partner = program.command('partner').description('add and list partners');
  partner
    .command('add <file>')
    .description("trust a partner's card")
    .option('--auto-accept', 'accept all that it publishes, with the handlers that this triggers')
    .action(run(() => import('./commands/setup.js'), 'addPartner'));
  partner
    .command('list')
    .description('list partners and their links')
    .action(run(() => import('./commands/setup.js'), 'listPartners'));

  program.commandsGroup('Write and publish schemas:');
  program
    .command('check <file>')
    .description('check a schema, and show who does and learns what')
    .action(run(() => import('./commands/check.js'), 'check'));
  program
    .command('graph <file>')
    .description("draw a schema, or one role's view of it")
    .option('--role <role>', "show only what this role's partition holds")
    .addOption(
      new Option('--format <format>', '(default: svg, or mermaid for --out *.mmd)').choices([
        'svg',
        'mermaid',
      ]),
    )
    .option('--out <file>', 'write it here, not to standard output')
    .action(run(() => import('./commands/graph.js'), 'graph'));
  program
    .command('simulate <file>')
    .description('run a schema on simulated peers, with made-up data')
    .option('--input <json>', 'input fields, or @FILE; the rest are made up')
    .option('--seed <number>', 'repeat a run', integer)
    .option('--faults', 'lose, repeat and delay messages, cut links and crash peers')
    .option('--steps <number>', 'stop after this many tasks and timers', integer, 1000)
    .action(run(() => import('./commands/simulate.js'), 'simulate'));
  program
    .command('test <files...>')
    .description('play scenario files on simulated peers')
    .option('--faults', 'lose, repeat and delay messages, cut links and crash peers')
    .option('--seed <number>', 'repeat a run', integer)
    .action(run(() => import('./commands/test.js'), 'test'));
  program
    .command('publish <file>')
    .description('send each partner its partition')
    .option(
      '--bind <role=org>',
      'give a role to an organization of another name; repeatable',
      binding,
    )
    .option('--wait', 'until all have accepted')
    .action(run(() => import('./commands/schemas.js'), 'publish'));
  program
    .command('accept <name>')
    .description('accept a partition that a partner has published')
    .action(run(() => import('./commands/schemas.js'), 'accept'));
  program
    .command('schemas')
    .description('list schemas and their versions')
    .action(run(() => import('./commands/schemas.js'), 'listSchemas'));

  program.commandsGroup('Run cases (a case is named by its id or key):');
  program
    .command('start <name>')
    .description('start a case')
    .option('--input <json>', 'its input fields, or @FILE')
    .option('--key <key>', 'the same key gives the same case')
    .option('--wait', 'until it has ended')
    .action(run(() => import('./commands/cases.js'), 'start'));
  program
    .command('status <case>')
    .description('show where a case stands')
    .option('--at <time>', 'as it stood then, with its data')
    .action(run(() => import('./commands/cases.js'), 'status'));
  program
    .command('history <case>')
    .description('show what happened in a case here')
    .option('--at <time>', 'up to then')
    .action(run(() => import('./commands/cases.js'), 'history'));
  program
    .command('cases')
    .description('list cases, newest first')
    .option('--schema <name>', 'only of this schema')
    .addOption(new Option('--status <status>', 'only in this state').choices(STATUSES))
    .option('--incidents', 'only with an open incident')
    .option('--limit <number>', 'how many (default: 100)', integer)
    .option('--before <id>', 'continue a list')
    .action(run(() => import('./commands/cases.js'), 'listCases'));
  addMendingCommands(program);
  return program;
}
