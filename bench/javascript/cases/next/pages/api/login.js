import jwt from "jsonwebtoken";
import { z } from "zod";

const Login = z.object({ email: z.string().email() });

export default function login(request, response) {
  const { data, error } = Login.safeParse(request.body);
  if (error) return response.status(400).json(error.flatten());
  response.send(jwt.sign({ sub: data.email }, process.env.JWT_SECRET, { expiresIn: "1h" }));
}
