-- Loops that neither return nor allocate, so that their code shows no way to a caller.
module Main where

import System.Environment (getArgs)

foreign import ccall unsafe "leaf" leaf :: Int -> IO Int

{-# NOINLINE spin #-}
spin :: Int -> IO Int
spin n = leaf n >>= spin

-- The frame under which it measures the list is still on the stack as it loops.
{-# NOINLINE late #-}
late :: [String] -> IO Int
late list = let size = length list; go n = leaf (n + size) >>= go in size `seq` go 0

{-# NOINLINE outer #-}
outer :: (a -> IO Int) -> a -> IO Int
outer loop argument = do
  r <- loop argument
  return $! r + 1

main :: IO ()
main = do
  args <- getArgs
  result <- if args == ["spin"] then outer spin 1 else outer late args
  print result
