import { RequestError, type RequestRefusal } from '@reeve/contracts';

export function refuseIf(refusal: RequestRefusal | undefined): void {
  if (refusal) throw new RequestError(refusal.kind, refusal.message);
}
