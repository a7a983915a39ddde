import { Body, CanActivate, Controller, ExecutionContext, Injectable, Post, UnauthorizedException } from "@nestjs/common";
import { ConfigService } from "@nestjs/config";
import { Reflector } from "@nestjs/core";
import { JwtService } from "@nestjs/jwt";
import { PassportStrategy } from "@nestjs/passport";
import { compare, hash } from "bcryptjs";
import { IsEmail, MinLength } from "class-validator";
import { ExtractJwt, Strategy } from "passport-jwt";

class Credentials {
  @IsEmail() email: string;
  @MinLength(8) password: string;
}

@Injectable()
export class AuthService {
  private readonly hashes = new Map<string, string>();

  constructor(private readonly jwt: JwtService) {}

  // The first login registers the user.
  async login({ email, password }: Credentials) {
    const known = this.hashes.get(email);
    if (!known) this.hashes.set(email, await hash(password, 4));
    else if (!(await compare(password, known))) throw new UnauthorizedException();
    return this.jwt.signAsync({ sub: email, role: "writer" });
  }
}

@Controller("auth")
export class AuthController {
  constructor(private readonly auth: AuthService) {}

  @Post("login")
  login(@Body() credentials: Credentials) {
    return this.auth.login(credentials);
  }
}

@Injectable()
export class JwtStrategy extends PassportStrategy(Strategy) {
  constructor(config: ConfigService) {
    super({ jwtFromRequest: ExtractJwt.fromAuthHeaderAsBearerToken(), secretOrKey: config.getOrThrow<string>("JWT_SECRET") });
  }

  validate(claims: { sub: string; role: string }) {
    return { email: claims.sub, role: claims.role };
  }
}

export const Role = Reflector.createDecorator<string>();

@Injectable()
export class RoleGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext) {
    const role = this.reflector.get(Role, context.getHandler());
    return !role || context.switchToHttp().getRequest().user.role === role;
  }
}
