-- Usage: Blocked safe|unsafe
-- Blocks in one large write, made as that kind of foreign call.
import Foreign
import Foreign.C
import System.Environment
import System.Exit

foreign import ccall safe "write" safeWrite :: CInt -> Ptr () -> CSize -> IO CLong
foreign import ccall unsafe "write" unsafeWrite :: CInt -> Ptr () -> CSize -> IO CLong

flood :: Bool -> IO CLong
flood safe = do
  zeros <- callocBytes 4000000
  written <- if safe then safeWrite 1 zeros 4000000 else unsafeWrite 1 zeros 4000000
  return $! written - 4000000
{-# NOINLINE flood #-}

check :: Bool -> IO ()
check safe = do
  missing <- flood safe
  if missing == 0 then exitSuccess else exitFailure
{-# NOINLINE check #-}

main :: IO ()
main = getArgs >>= check . (== ["safe"])
