import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import * as v from 'valibot';
import type { Figures } from './figures';

const SAVED = v.object({
  setup: v.array(v.string()),
  samples: v.array(
    v.object({
      row: v.string(),
      contender: v.picklist(['Millrace', 'Kafka']),
      sample: v.record(v.string(), v.number()),
    }),
  ),
});

/** By a rename, so that an interruption leaves a whole file. */
export function saveSamples(file: string, setup: readonly string[], { samples }: Figures): void {
  writeFileSync(`${file}.draft`, `${JSON.stringify({ setup, samples }, undefined, 1)}\n`);
  renameSync(`${file}.draft`, file);
}

/** Adds the files' samples to `figures`, and gives the lines of their setups, each once. */
export function loadSamples(files: readonly string[], figures: Figures): string[] {
  const setups = files.flatMap((file) => {
    try {
      const { setup, samples } = v.parse(SAVED, JSON.parse(readFileSync(file, 'utf8')));
      for (const { row, contender, sample } of samples) figures.add(row, contender, sample);
      return setup;
    } catch (error) {
      throw new Error(`${file} must be a file that --samples wrote. ${(error as Error).message}`, { cause: error });
    }
  });
  return [...new Set(setups)];
}
