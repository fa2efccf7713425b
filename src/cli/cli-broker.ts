import { runInProcess } from './run-in-process';
import { BROKER_COMMANDS } from './broker/loaders';

void runInProcess(BROKER_COMMANDS);
