import type { Contender } from '../figures';

/** Low enough that either broker keeps up, though it gets less to do at a time than at full load. */
export const PACE_SHARE = 0.3;

/** The rate at which one row's latency is measured: the same for both, and the same in every measured run. */
export class Pace {
  readonly #warmUpRates = new Map<Contender, number>();
  #fixed: number | undefined;

  /** A warm-up goes by its own rate at full load. Measured runs go by the slower contender's last warm-up. */
  after(run: number, contender: Contender, fullRate: number): number {
    if (run < 1) {
      this.#warmUpRates.set(contender, fullRate);
      return PACE_SHARE * fullRate;
    }
    const rates = this.#warmUpRates.size > 0 ? [...this.#warmUpRates.values()] : [fullRate];
    return (this.#fixed ??= PACE_SHARE * Math.min(...rates));
  }
}
