import { type Command, Option } from 'commander';
import { run } from './arguments.js';

/** An operator's commands. Most send their arguments, by these names, as the API's action. */
export function addMendingCommands(program: Command): void {
  const command = (usage: string, description: string, needsReason = false): Command =>
    program
      .command(usage)
      .description(description)
      .addOption(new Option('--as <name>', 'who acts (default: your login name)').env('TUTTI_AS'))
      .addOption(
        new Option('--reason <text>', 'why, for the history').makeOptionMandatory(needsReason),
      );
  const action = (usage: string, description: string, needsReason?: boolean): Command =>
    command(usage, description, needsReason).action(
      run(() => import('./commands/mending.js'), 'intervene'),
    );
  const change = (usage: string, description: string): Command =>
    command(usage, description)
      .option('--apply', 'do it (default: only say what it would do)')
      .hook('preAction', (self) => {
        const { apply, reason } = self.opts();
        if (apply && !reason) self.error("error: option '--apply' needs '--reason <text>'");
      });
  const validFrom = ['--valid-from <time>', 'since when it has been true (default: now)'] as const;

  program.commandsGroup('Mend cases (a task is named by its name or its work id):');
  program
    .command('why <case>')
    .description('ask all partners who owes what, and what would free it')
    .action(run(() => import('./commands/mending.js'), 'why'));
  action('cancel <case>', 'stop a case everywhere, and undo its work');
  action('retry <case> [task]', 'try again what has an incident here');
  action('suspend <case> [task]', 'hold a task, or a whole case', true);
  action('resume <case> [task]', 'let it go on');
  action('perform <case> <task>', 'complete a task by hand', true)
    .option('--output <json>', 'the fields that it writes, or @FILE')
    .option(...validFrom);
  action('skip <case> <task>', 'go on without a task, whose fields become null', true);
  action('move <case> <task> <to>', 'move the flow on to another task', true);
  action(
    'correct <case> <field> <value>',
    'give a field another JSON value, for all its readers',
    true,
  ).option(...validFrom);
  action('ask <case> <org>', 'ask a partner to do something, which --reason says', true);
  action('dismiss <case>', "close a partner's request, or the warning of an overdue case");
  change('rollback <case> <to>', 'take a case back to an earlier task')
    .option('--force', 'though some work has no undo')
    .action(run(() => import('./commands/changes.js'), 'rollback'));
  change('migrate [cases...]', 'move running cases to another version of their schema')
    .option('--schema <name>', 'all its running cases that this organization started')
    .option('--to <version>', 'default: the one that new cases use')
    .action(run(() => import('./commands/changes.js'), 'migrate'));

  program.commandsGroup('Responsible agents:');
  program
    .command('duties [name]')
    .description('list the work and incidents that are assigned')
    .action(run(() => import('./commands/mending.js'), 'duties'));
  action('decline <case> [task]', 'pass your duty to the next in line');
  action('reassign <case> <to> [task]', 'give duties to somebody');
  program
    .command('away <name>')
    .description("pass somebody's duties on, now and until --back")
    .option('--back', 'they are back')
    .action(run(() => import('./commands/mending.js'), 'away'));
}
