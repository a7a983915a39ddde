import { jwtVerify } from "jose";
import { NextResponse } from "next/server";

export const config = { matcher: "/account" };

export async function middleware(request) {
  try {
    await jwtVerify(request.cookies.get("token").value, new TextEncoder().encode(process.env.JWT_SECRET));
    return NextResponse.next();
  } catch {
    return NextResponse.redirect(new URL("/", request.url));
  }
}
