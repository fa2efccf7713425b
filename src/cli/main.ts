#!/usr/bin/env node
import { commandNameIn, runsBrokers } from './commands';

// Each is a bundle of its own. Merely parsing the other one would add about a tenth to a start.
void (runsBrokers(commandNameIn(process.argv.slice(2))) ? import('./cli-broker.js') : import('./cli-tools.js'));
