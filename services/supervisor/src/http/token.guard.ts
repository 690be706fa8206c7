import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import {
  applyDecorators,
  createParamDecorator,
  Inject,
  Injectable,
  SetMetadata,
  UseGuards,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { ApiTokens, requireAccess, type Access, type Caller } from './api-tokens';
import { Throttle } from './throttle';

const ACCESS = Symbol('Access');
const callers = new WeakMap<IncomingMessage, Caller>();

function requestOf(context: ExecutionContext): IncomingMessage {
  return context.switchToHttp().getRequest<IncomingMessage>();
}

/** No middleware parses bodies, so this runs before any is read. */
@Injectable()
class TokenGuard implements CanActivate {
  constructor(
    @Inject(ApiTokens) private readonly tokens: ApiTokens,
    @Inject(Throttle) private readonly throttle: Throttle,
    @Inject(Reflector) private readonly reflector: Reflector,
  ) {}

  canActivate(context: ExecutionContext): boolean {
    const request = requestOf(context);
    const caller = this.tokens.callerOf(request.headers.authorization);
    const response = context.switchToHttp().getResponse<ServerResponse>();
    finished(response, this.throttle.admit(caller.name));

    requireAccess(caller, this.reflector.get<Access>(ACCESS, context.getHandler()));
    callers.set(request, caller);
    return true;
  }
}

/** Lets only a token with this access, and within its limits, reach a route. */
export function Needs(access: Access): MethodDecorator {
  return applyDecorators(SetMetadata(ACCESS, access), UseGuards(TokenGuard));
}

/** The `Caller` whose token passed `Needs`. */
export const Authorised = createParamDecorator((_: unknown, context: ExecutionContext) =>
  callers.get(requestOf(context)),
);
