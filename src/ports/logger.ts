export type LogFields = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** Messages are fixed text. Names and anything else that a user chose go in the fields, which are escaped. */
export interface Logger {
  debug(message: string, fields?: LogFields): void;
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

const ignore = (): void => undefined;

export const silentLogger: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
