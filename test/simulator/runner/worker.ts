import { simulate } from '../simulation';
import type { Order } from './run-seeds';

process.on('message', ({ seed, keepsWholeTrace }: Order) => {
  void simulate(seed, keepsWholeTrace).then((outcome) => process.send!(outcome));
});
