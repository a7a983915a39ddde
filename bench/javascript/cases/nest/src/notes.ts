import {
  Body, Controller, DefaultValuePipe, Delete, Get, Injectable, NotFoundException, Param, ParseIntPipe, Patch, Post, Query, Sse,
  UploadedFile, UseGuards, UseInterceptors,
} from "@nestjs/common";
import { PartialType } from "@nestjs/mapped-types";
import { AuthGuard } from "@nestjs/passport";
import { FileInterceptor } from "@nestjs/platform-express";
import { Exclude, Transform, Type } from "class-transformer";
import { IsISO8601, IsOptional, IsUrl, Length, ValidateNested } from "class-validator";
import { from, map } from "rxjs";

import { Role, RoleGuard } from "./auth";

class Link {
  @IsUrl() url: string;
}

class NewNote {
  @Transform(({ value }) => String(value).trim()) @Length(1, 80) title: string;
  @IsOptional() @IsISO8601() due?: string;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Link) links?: Link[];
}

class NoteChange extends PartialType(NewNote) {}

class Note extends NewNote {
  id: number;
  @Exclude() attachment?: Buffer;
}

@Injectable()
export class NotesService {
  readonly notes: Note[] = [];

  add(fields: NewNote) {
    this.notes.push(Object.assign(new Note(), fields, { id: this.notes.length + 1 }));
    return this.find(this.notes.length);
  }

  find(id: number) {
    const note = this.notes.find((note) => note.id === id);
    if (!note) throw new NotFoundException();
    return note;
  }
}

@Controller("notes")
@UseGuards(AuthGuard("jwt"), RoleGuard)
export class NotesController {
  constructor(private readonly service: NotesService) {}

  @Get()
  list(@Query("limit", new DefaultValuePipe(10), ParseIntPipe) limit: number) {
    return this.service.notes.slice(0, limit);
  }

  @Sse("titles")
  titles() {
    return from(this.service.notes).pipe(map((note) => ({ data: note.title })));
  }

  @Post()
  add(@Body() fields: NewNote) {
    return this.service.add(fields);
  }

  @Patch(":id")
  change(@Param("id", ParseIntPipe) id: number, @Body() fields: NoteChange) {
    return Object.assign(this.service.find(id), fields);
  }

  @Post(":id/attachment")
  @UseInterceptors(FileInterceptor("file"))
  attach(@Param("id", ParseIntPipe) id: number, @UploadedFile() file: { buffer: Buffer }) {
    this.service.find(id).attachment = file.buffer;
  }

  @Delete()
  @Role("admin")
  clear() {
    this.service.notes.length = 0;
  }
}
