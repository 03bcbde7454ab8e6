-- Crashes under as many calls of down as its argument says.
module Main where

import System.Environment (getArgs)

foreign import ccall unsafe "abort" abort :: IO ()

{-# NOINLINE down #-}
down :: Int -> IO Int
down 0 = abort >> return 0
down n = do
  r <- down (n - 1)
  return $! r + n

main :: IO ()
main = getArgs >>= down . read . head >>= print
