import type { Assignor } from './assignment';
import { assignRanges } from './range';
import { assignUniformly } from './uniform';

export type { AssignedMember, Assignment } from './assignment';

export type AssignorName = 'uniform' | 'range';

export const ASSIGNORS: Readonly<Record<AssignorName, Assignor>> = { uniform: assignUniformly, range: assignRanges };
