package main

type migrationCommands struct{}
