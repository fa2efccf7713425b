import { simulate } from '../simulation';
import type { Order } from './run-seeds';

process.on('message', ({ seed, traceLineCount }: Order) => {
  void simulate(seed).then((outcome) => {
    const keptCount = traceLineCount[outcome.failure ? 'ifFailed' : 'ifPassed'];
    process.send!({ ...outcome, trace: outcome.trace.slice(Math.max(0, outcome.trace.length - keptCount)) });
  });
});
