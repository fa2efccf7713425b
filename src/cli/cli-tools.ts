import { runInProcess } from './run-in-process';
import { TOOLS } from './tools/loaders';

void runInProcess(TOOLS);
